use almanac_discovery::{Options, discover, machine::SystemMachine};
use browser_almanac::Catalog;

fn main() {
    let list = discover(Catalog::embedded(), &SystemMachine::new(), &Options::new());
    for entry in &list.entries {
        println!("{} {}", entry.id, entry.name);
    }
    println!("best: {:?}", list.pick);
}
