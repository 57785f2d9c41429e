// Each argument names one way to fail or to wait.
use std::collections::HashMap;
use std::io::Write;
use std::panic;
use std::sync::{Arc, Barrier, Mutex};
use std::thread;

#[allow(dead_code)]
#[derive(Debug)]
enum Plan {
    Free,
    Paid { seats: u32 },
}

#[allow(dead_code)]
#[derive(Debug)]
struct Order {
    id: usize,
    user: String,
    plan: Plan,
    tags: Vec<&'static str>,
    stock: HashMap<char, i64>,
    coupon: Option<Box<(f64, bool)>>,
}

#[inline(never)]
fn price(order: &Order, rates: &[u32]) -> u32 {
    let rate = rates[order.id]; // index
    rate * 2
}

#[inline(never)]
fn total(counts: &Vec<u32>, words: &Vec<String>) -> usize {
    counts.iter().sum::<u32>() as usize + words.len()
}

#[inline(never)]
fn parse(text: &str) -> u32 {
    text.parse().unwrap() // unwrap
}

fn caught() {
    let failing: [fn(); 4] = [
        || panic!("plain"), // plain
        || drop(parse("seven")),
        || panic::panic_any(42u8),
        || panic::resume_unwind(panic::catch_unwind(|| panic!("number {}", parse("5"))).unwrap_err()),
    ];
    for each in failing {
        assert!(panic::catch_unwind(each).is_err());
    }
}

fn transfer(from: &Mutex<u64>, to: &Mutex<u64>, ready: &Barrier) {
    let mut source = from.lock().unwrap();
    ready.wait();
    *source -= 1;
    *to.lock().unwrap() += 1;
}

fn deadlock() {
    let shared = Arc::new((Mutex::new(5), Mutex::new(5), Barrier::new(2)));
    let (one, other) = (shared.clone(), shared);
    thread::spawn(move || transfer(&one.0, &one.1, &one.2));
    thread::spawn(move || transfer(&other.1, &other.0, &other.2));
    // Waits until the kernel has shown both asleep for a while.
    let mut asleep = 0;
    while asleep < 5 {
        thread::sleep(std::time::Duration::from_millis(20));
        let waiting = std::fs::read_dir("/proc/self/task").unwrap().filter(|task| {
            std::fs::read_to_string(task.as_ref().unwrap().path().join("stat")).unwrap().contains(") S ")
        });
        asleep = if waiting.count() >= 2 { asleep + 1 } else { 0 };
    }
    std::process::exit(3);
}

trait Walker {
    fn walk(&self, way: u64);
}

impl<T> Walker for Option<T> {
    fn walk(&self, way: u64) {
        descend(way);
        println!("walked");
    }
}

#[inline(always)]
fn inlined(way: u64) {
    descend(way);
    println!("inlined");
}

// Takes a way down through each kind of call. The panic there makes the library print its own backtrace.
#[inline(never)]
fn descend(way: u64) {
    match way % 4 {
        _ if way == 0 => panic!("leaf"),
        0 => (&Some(way) as &dyn Walker).walk(way / 4),
        1 => inlined(way / 4),
        2 => (0..1).for_each(|_| descend(way / 4)),
        _ => None::<(&str, [u8; 3])>.walk(way / 4),
    }
    std::io::stdout().flush().unwrap();
}

fn main() {
    let words: Vec<String> = std::env::args().collect();
    let order = Order {
        id: 7,
        user: "ann".to_string(),
        plan: Plan::Paid { seats: 3 },
        tags: vec!["a", "b"],
        stock: HashMap::from([('p', -4)]),
        coupon: Some(Box::new((2.5, true))),
    };
    match words[1].as_str() {
        "index" => {
            println!("{:?}", order);
            assert_eq!(total(&vec![300, 2], &words), 304);
            println!("{}", price(&order, &[10, 20, 30][..words.len() + 1]));
        }
        "passed" => {
            let failure = thread::spawn(|| parse("seven")).join().unwrap_err();
            caught();
            panic::resume_unwind(failure);
        }
        "caught" => {
            caught();
            std::process::exit(1);
        }
        "deadlock" => deadlock(),
        _ => {
            let mut seed = 1u64;
            for _ in 0..parse(&words[2]) {
                seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
                assert!(panic::catch_unwind(|| descend(seed >> (48 + seed % 15))).is_err());
            }
        }
    }
}
