fn main() {
    let words: Vec<String> = std::env::args().collect();
    assert!(words[1] != "1", "request {}", words[2]);
    println!("{}", words[words[2].len() + 3]);
}
