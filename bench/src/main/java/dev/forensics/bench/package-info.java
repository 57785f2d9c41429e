/** The benchmarks behind docs/performance.md. {@code BenchMain} lists them, and {@code bench/run} starts it. */
package dev.forensics.bench;
