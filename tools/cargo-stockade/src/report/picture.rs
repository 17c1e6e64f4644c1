//! The first screen of the page: the verdict, the classes, and who exposes what.

use super::html::escape;
use super::own::Class;
use super::{MOST_LISTED, Program};
use crate::facts::Kind;

const CLASSES: &str = "Unsafe and foreign code can write only <em>unsafe</em> memory. A <em>held</em> \
    object is out of their reach, but a pointer to it is kept where a bug could change it.";

pub fn render(program: &Program) -> String {
    let sentences = program.verdict().join(" ");
    let heap = &program.sites[&Kind::Heap];
    let whole = [
        (Class::Safe, heap.safe - heap.held),
        (Class::Held, heap.held),
        (Class::Unsafe, heap.total - heap.safe),
    ];
    format!(
        "<p class=\"verdict\">{}</p>\n<div class=\"picture\">\n\
         <div><h3>Where the heap objects are</h3>\n{}{}<p>{CLASSES}</p></div>\n\
         <div><h3>Who puts objects in unsafe memory</h3>\n{}</div>\n</div>\n",
        escape(&sentences),
        classes("Your own lines", program.own_counts()),
        classes("All allocation sites, with std and dependencies", whole),
        exposure(program),
    )
}

fn classes(title: &str, counts: [(Class, usize); 3]) -> String {
    let (mut bar, mut key) = (String::new(), String::new());
    for (class, count) in counts {
        let name = class.name();
        bar += &format!("<span class=\"is-{name}\" style=\"flex:{count}\"></span>");
        key += &format!(" <span class=\"key is-{name}\"></span> {count} {name}");
    }
    format!("<p>{title}</p><div class=\"bar\">{bar}</div><p class=\"counts\">{key}</p>\n")
}

fn exposure(program: &Program) -> String {
    let mut crates = program.crates_by_exposure();
    crates.retain(|(_, it)| it.objects_exposed > 0);
    let Some(most) = crates.first().map(|(_, it)| it.objects_exposed) else {
        return "<p>Nobody.</p>".into();
    };
    let rows = crates.iter().take(MOST_LISTED).map(|(name, it)| {
        let (count, width) = (
            it.objects_exposed,
            (100 * it.objects_exposed).div_ceil(most),
        );
        format!(
            "<tr><td>{}</td><td class=\"number\">{count}</td><td class=\"room\">\
             <div class=\"bar is-unsafe\" style=\"width:{width}%\"></div></td></tr>\n",
            escape(name)
        )
    });
    format!(
        "<table class=\"exposure\">\n{}</table>",
        rows.collect::<String>()
    )
}
