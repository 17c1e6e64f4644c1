//! Parsed records, boxed steps and buffers, held in containers that are written with unsafe code.
use bytes::{BufMut, BytesMut};
use hashbrown::HashMap;
use serde_json::Value;
use smallvec::SmallVec;

type Step = Box<dyn FnMut(&mut String) + Send>;

fn main() {
    drill::beside_victims(|| {
        let (sender, receiver) = crossbeam_channel::unbounded::<(String, Vec<u64>, Step)>();
        let mut totals = HashMap::<String, SmallVec<[Vec<u64>; 2]>>::new();
        let mut output = BytesMut::new();
        for round in 0..40_u64 {
            let text = format!(
                r#"{{"name": "group {}", "values": [{round}, 2, 3]}}"#,
                round % 8
            );
            let record: Value = serde_json::from_str(&text).unwrap();
            let values = record["values"]
                .as_array()
                .unwrap()
                .iter()
                .filter_map(Value::as_u64);
            let step: Step = match round % 2 {
                0 => Box::new(|name| name.make_ascii_uppercase()),
                _ => Box::new(move |name| name.push_str(&round.to_string())),
            };
            sender
                .send((
                    record["name"].as_str().unwrap().into(),
                    values.collect(),
                    step,
                ))
                .unwrap();
            if round == 30 {
                drill::pause();
            }
            if round % 2 == 1 {
                let (name, values, _) = receiver.recv().unwrap();
                totals.entry(name).or_default().push(values);
            }
        }
        drop(sender);
        for (mut name, values, mut step) in receiver {
            step(&mut name);
            totals.entry(name).or_default().push(values);
        }
        for (name, lists) in &mut totals {
            output.put_slice(name.as_bytes());
            for list in lists {
                list.reverse();
                output.put_u64(list.iter().sum());
            }
        }
        assert!(output.len() > 320);
    });
}
