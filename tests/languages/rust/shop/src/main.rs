use hyper::service::{make_service_fn, service_fn};
use hyper::{Body, Request, Response, Server};
use std::convert::Infallible;
use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

const RATES: [u32; 3] = [10, 20, 30];

fn price(user: &str, plan: usize) -> String {
    format!("{}: {}\n", user, RATES[plan]) // fails
}

async fn serve(request: Request<Body>) -> Result<Response<Body>, Infallible> {
    let query = request.uri().query().unwrap_or("");
    let value = |name| query.split('&').find_map(|pair| pair.strip_prefix(name));
    let plan = value("plan=").and_then(|text| text.parse().ok()).unwrap_or(0);
    if plan >= RATES.len() {
        tokio::time::sleep(Duration::from_millis(100)).await; // Other requests are read meanwhile.
    }
    Ok(Response::new(price(value("user=").unwrap_or(""), plan).into()))
}

fn check_health(address: SocketAddr) -> std::io::Result<usize> {
    let mut stream = TcpStream::connect(address)?;
    stream.write_all(b"GET /health HTTP/1.0\r\n\r\n")?;
    stream.read_to_end(&mut Vec::new())
}

fn main() {
    let address = SocketAddr::from(([127, 0, 0, 1], std::env::args().nth(1).unwrap().parse().unwrap()));
    std::thread::spawn(move || loop {
        std::thread::sleep(Duration::from_millis(30));
        let _ = check_health(address);
    });
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let services = make_service_fn(|_| async { Ok::<_, Infallible>(service_fn(serve)) });
    runtime.block_on(async { Server::bind(&address).serve(services).await }).unwrap();
}
