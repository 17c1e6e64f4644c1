# An image in which `cargo` is Stockade's. docs/install.md shows a CI job that uses it.

FROM mambaorg/micromamba:2.9.0 AS micromamba

FROM debian:12 AS build
COPY --from=micromamba /bin/micromamba /usr/local/bin/micromamba
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates python3
COPY . /source
RUN /source/x.py install --prefix /opt

FROM debian:12-slim
# clang confines the C that build scripts compile.
RUN apt-get update \
    && apt-get install -y --no-install-recommends build-essential ca-certificates clang-22 \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/lib/stockade /opt/stockade
ENV PATH=/opt/stockade/bin:$PATH
RUN cargo stockade doctor
