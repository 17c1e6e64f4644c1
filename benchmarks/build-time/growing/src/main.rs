//! A program of any size. Each number in `parts.in` adds a part with types of its own, which keeps
//! state, passes it between tasks and turns it into JSON. All parts meet in one executor.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::{BufMut, Bytes, BytesMut};
use serde::{Deserialize, Serialize};
use tokio::sync::{mpsc, oneshot};

/// Its size differs between parts, so that the optimiser cannot merge their code.
#[derive(Clone)]
struct Padding<const PART: usize>([u64; PART]);

impl<const PART: usize> Default for Padding<PART> {
    fn default() -> Self {
        Self([1; PART])
    }
}

#[derive(Clone, Deserialize, Serialize)]
struct Record<const PART: usize> {
    owner: String,
    tags: Vec<String>,
    scores: BTreeMap<String, f64>,
    #[serde(skip)]
    padding: Padding<PART>,
}

type Table<const PART: usize> = Arc<Mutex<HashMap<String, Record<PART>>>>;
type Request<const PART: usize> = (Record<PART>, oneshot::Sender<Bytes>);

async fn store<const PART: usize>(table: Table<PART>, mut requests: mpsc::Receiver<Request<PART>>) {
    while let Some((record, reply)) = requests.recv().await {
        let mut answer = BytesMut::new().writer();
        serde_json::to_writer(&mut answer, &record).unwrap();
        table.lock().unwrap().insert(record.owner.clone(), record);
        reply.send(answer.into_inner().freeze()).unwrap();
    }
}

async fn part<const PART: usize>(text: String) -> u64 {
    let (table, (requests, inbox)) = (Table::<PART>::default(), mpsc::channel(4));
    tokio::spawn(store(table.clone(), inbox));
    let (reply, answer) = oneshot::channel();
    let record = serde_json::from_str(&text).unwrap();
    requests.send((record, reply)).await.unwrap();
    let answer = tokio::time::timeout(Duration::from_secs(9), answer).await;
    let table = table.lock().unwrap();
    let padding: u64 = table.values().flat_map(|it| it.padding.0).sum();
    padding + answer.unwrap().unwrap().len() as u64
}

#[tokio::main]
async fn main() {
    let text = std::io::read_to_string(std::io::stdin()).unwrap();
    macro_rules! parts {
        ($($number:literal),*) => { [$(tokio::spawn(part::<$number>(text.clone()))),*] };
    }
    for task in include!("parts.in") {
        println!("{}", task.await.unwrap());
    }
}
