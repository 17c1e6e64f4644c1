use mimalloc::MiMalloc;
use stockade::VaultAware;

#[global_allocator]
static ALLOCATOR: VaultAware<MiMalloc> = VaultAware(MiMalloc);

fn main() {
    vaults::run();
}
