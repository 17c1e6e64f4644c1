//! Real work in three C libraries. The output depends only on their results.

use std::error::Error;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{Read, Write};
use std::path::Path;

use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use rusqlite::{Connection, functions::FunctionFlags};

type Outcome = Result<(), Box<dyn Error>>;

fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn words() -> impl Iterator<Item = String> {
    (0u64..).map(|n| format!("{:x}", digest(digest(n) % 5000) >> 40))
}

fn corpus() -> Vec<u8> {
    let words: Vec<String> = words().take(600_000).collect();
    words.join(" ").into_bytes()
}

fn zlib() -> Outcome {
    let text = corpus();
    for level in [1, 6, 9] {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::new(level));
        encoder.write_all(&text)?;
        let packed = encoder.finish()?;
        let mut unpacked = Vec::new();
        GzDecoder::new(&packed[..]).read_to_end(&mut unpacked)?;
        assert!(unpacked == text);
        println!("zlib {level}: {} {:x}", packed.len(), digest(&packed));
    }
    Ok(())
}

fn zstd() -> Outcome {
    let text = corpus();
    for (level, workers) in [(1, 0), (12, 0), (3, 2)] {
        let mut encoder = zstd::Encoder::new(Vec::new(), level)?;
        encoder.multithread(workers)?;
        encoder.write_all(&text)?;
        let packed = encoder.finish()?;
        assert!(zstd::decode_all(&packed[..])? == text);
        assert!(zstd::decode_all(&packed[..packed.len() / 2]).is_err());
        println!("zstd {level}: {} {:x}", packed.len(), digest(&packed));
    }
    Ok(())
}

fn sqlite(file: &Path) -> Outcome {
    let mut database = Connection::open(file)?;
    database.execute_batch(
        "PRAGMA journal_mode = WAL;
         CREATE TABLE uses (position INTEGER PRIMARY KEY, word TEXT);
         CREATE INDEX by_word ON uses (word);",
    )?;
    let transaction = database.transaction()?;
    let mut insert = transaction.prepare("INSERT INTO uses (word) VALUES (?)")?;
    for word in words().take(200_000) {
        insert.execute([word])?;
    }
    drop(insert);
    transaction.commit()?;

    database.create_scalar_function("reversed", 1, FunctionFlags::SQLITE_UTF8, |call| {
        Ok(call.get::<String>(0)?.chars().rev().collect::<String>())
    })?;
    let mut query = database.prepare(
        "SELECT reversed(word), count(*), printf('%.2f', avg(position))
         FROM uses GROUP BY word ORDER BY 2 DESC, 1",
    )?;
    let rows = query.query_map([], |row| <(String, i64, String)>::try_from(row))?;
    let rows = rows.collect::<Result<Vec<_>, _>>()?;
    let health: String = database.query_row("PRAGMA integrity_check", [], |row| row.get(0))?;
    println!("sqlite {health}: {} {:x}", rows.len(), digest(&rows));
    Ok(())
}

fn main() -> Outcome {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match &arguments[..] {
        [library] if library == "zlib" => zlib(),
        [library] if library == "zstd" => zstd(),
        [library, file] if library == "sqlite" => sqlite(Path::new(file)),
        _ => Err("usage: app zlib | zstd | sqlite FILE".into()),
    }
}
