//! Work grows no faster than the machine. Allocated bytes stand for work, as they need no clock.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use almanac_discovery::replay::default_home;
use browser_almanac::{Catalog, Os};
use serde_json::{Value, json};

use crate::case_of;

thread_local!(static ALLOCATED: Cell<usize> = const { Cell::new(0) });

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call goes on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.set(ALLOCATED.get() + layout.size());
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the same contract.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// Each browser has 99 children and 50 tabs. Half are found by their dirs, and half by their sockets.
fn crowded_machine(browsers: usize) -> Value {
    let (mut machine, mut processes, mut listeners) = (json!({}), Vec::new(), Vec::new());
    for index in 0..browsers {
        let (pid, port) = (1000 + index * 100, 20_000 + index);
        let (dir, path, address) =
            (format!("/data/{index}"), format!("/devtools/browser/{index}"), format!("127.0.0.1:{port}"));
        let [headless, with_dir] = ["--headless".to_owned(), format!("--user-data-dir={dir}")]
            .map(|flag| format!("browser --remote-debugging-port=0 {flag}"));
        processes.push(json!({"pid": pid, "command": if index % 2 == 0 { &headless } else { &with_dir }}));
        processes.extend(
            (1..100)
                .map(|child| json!({"pid": pid + child, "command": format!("{with_dir} --type=renderer")})),
        );
        listeners.push(json!({"address": address, "pid": pid}));
        machine["files"][format!("{dir}/DevToolsActivePort")] = format!("{port}\n{path}").into();
        machine["http"][&address] = json!({
            "version": {"webSocketDebuggerUrl": format!("ws://{address}{path}")},
            "list": vec![json!({"id": "1", "type": "page", "url": "https://example.com/", "title": "A page"}); 50],
        });
    }
    (machine["processes"], machine["listeners"]) = (processes.into(), listeners.into());
    machine
}

fn bytes_to_list(browsers: usize) -> usize {
    let (catalog, case) = (Catalog::embedded(), case_of(crowded_machine(browsers)));
    let machine = case.machine(catalog, Os::Linux, default_home(Os::Linux)).unwrap();
    let before = ALLOCATED.get();
    let list = case.list_on(catalog, &machine).unwrap();
    let bytes = ALLOCATED.get() - before;
    let placed = list.endpoints().filter(|it| it.user_data_dir.is_some());
    assert_eq!(placed.flat_map(|it| it.tabs.iter().flatten()).count(), browsers * 50);
    bytes
}

#[test]
fn ten_thousand_processes_cost_ten_times_a_thousand() {
    let (small, large) = (bytes_to_list(10), bytes_to_list(100));
    assert!(large <= small * 11, "{small} bytes grew to {large}");
}
