//! An axum service that keeps JSON documents in a shared map and answers with their sum.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use axum::extract::{Path, State};
use axum::routing::post;
use axum::{Json, Router};
use bytes::Bytes;
use serde_json::{Value, json};
use tokio::net::TcpListener;

const KEYS: u64 = 500;

type Documents = Arc<Mutex<HashMap<String, Vec<u64>>>>;

async fn store(
    Path(key): Path<String>,
    State(documents): State<Documents>,
    Json(numbers): Json<Vec<u64>>,
) -> Json<Value> {
    let mut documents = documents.lock().unwrap();
    documents.insert(key.clone(), numbers);
    Json(json!({ "key": key, "sum": documents[&key].iter().sum::<u64>() }))
}

fn script(number: u64) -> (String, Bytes, Bytes) {
    let key = format!("key-{}", number % KEYS);
    let numbers: Vec<u64> = (number..number + number % KEYS).collect();
    let answer = json!({ "key": key, "sum": numbers.iter().sum::<u64>() });
    let [body, answer] = [json!(numbers), answer].map(|it| it.to_string().into());
    (format!("/documents/{key}"), body, answer)
}

#[tokio::main]
async fn main() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let clients = services::load(listener.local_addr().unwrap(), script);
    let routes = Router::new()
        .route("/documents/{key}", post(store))
        .with_state(Documents::default());
    let server = axum::serve(listener, routes).with_graceful_shutdown(clients);
    server.await.unwrap();
    println!("shut down");
}
