//! Finds the parameters that only ever get a constant, such as the null pointer that `None` is.
//! Code that stores through one cannot run, so nothing flows that way.

use std::collections::{HashMap, HashSet};

use crate::ir::{Id, Kind, Module};

pub fn constant_parameters(module: &Module, live: &[usize]) -> HashSet<Id> {
    let functions = || live.iter().map(|&number| &module.functions[number]);
    let mut constant: HashSet<Id> = functions()
        .filter(|function| !function.is_root)
        .flat_map(|function| function.parameters.iter().copied())
        .collect();

    let mut receivers: HashMap<Id, Vec<Id>> = HashMap::new();
    let instructions = functions().flat_map(|function| function.instructions());
    for call in instructions.filter_map(|id| module.call(id)) {
        if let Some(callee) = module.callee(call) {
            let parameters = &module.functions[callee].parameters;
            for (&argument, &parameter) in call.arguments.iter().zip(parameters) {
                receivers.entry(argument).or_default().push(parameter);
            }
        }
    }

    let varies =
        |id: &Id| !constant.contains(id) && !matches!(module.kind(*id), Kind::Constant { .. });
    let mut varying: Vec<Id> = receivers.keys().copied().filter(varies).collect();
    while let Some(argument) = varying.pop() {
        let parameters = receivers.get(&argument).into_iter().flatten();
        varying.extend(parameters.filter(|parameter| constant.remove(parameter)));
    }
    constant
}
