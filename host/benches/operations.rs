//! Both operations, on the reference, on the CPU and through OpenCL on the simulated card.

#![allow(missing_docs, reason = "criterion's macros make an undocumented public function")]

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use millrace::data::{Frame, Points, Rows};
use millrace::device::{Card, Cpu, Device, Kernel, Reference, Simulation};
use ndarray::Array2;

/// Each device, and how many times smaller its input is: the simulator steps every gate.
fn devices() -> [(Box<dyn Device>, usize); 3] {
    let card = Card::simulated(&Simulation::default()).expect("the simulated card");
    [(Box::new(Reference), 1), (Box::new(Cpu::new()), 1), (Box::new(card), 256)]
}

/// Throughput is in multiply-adds of non-zeros.
fn kernel_block(criterion: &mut Criterion) {
    for (name, width, density) in [("dense block", 64, 1.0), ("sparse block", 512, 0.03)] {
        let mut group = criterion.benchmark_group(name);
        for (device, reduction) in devices() {
            let mut random = fastrand::Rng::with_seed(1);
            let array = Array2::from_shape_simple_fn((4096 / reduction, width), || {
                if random.f64() < density { random.f64() } else { 0.0 }
            });
            let (view, kernel) = (Rows::Dense64(array.view()), Kernel::Rbf { gamma: 0.1 });
            let frame = Frame::new(&[view], kernel.origin()).unwrap();
            let points = Points::new(view, &frame).unwrap();
            let rows: Vec<u32> = (0..points.len() as u32).collect();
            let queries: Vec<u32> = rows.iter().copied().cycle().take(device.batch()).collect();
            let loaded = device.load(&points, &rows, kernel).unwrap();
            let mut values = vec![0.0; queries.len() * rows.len()];
            group.throughput(Throughput::Elements((values.len() as f64 * points.mean_row()) as u64));
            let mut out: Vec<_> = values.chunks_mut(rows.len()).collect();
            group.bench_function(device.name(), |timer| {
                timer.iter(|| loaded.block(points.select(&queries), &mut out).unwrap());
            });
        }
    }
}

/// Throughput is in counts.
fn entropy_sums(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("entropy sums");
    for (device, reduction) in devices() {
        let mut random = fastrand::Rng::with_seed(1);
        let counts: Vec<u32> = (0..(1 << 20) / reduction).map(|_| random.u32(2..5000)).collect();
        let runs: Vec<_> = counts.chunks(1024).collect();
        group.throughput(Throughput::Elements(counts.len() as u64));
        group.bench_function(device.name(), |timer| timer.iter(|| device.entropy_sums(&runs).unwrap()));
    }
}

criterion_group! {
    name = operations;
    config = Criterion::default().sample_size(10);
    targets = kernel_block, entropy_sums
}
criterion_main!(operations);
