import java.util.stream.LongStream;

/** ParallelStream SECONDS: counts primes on all cores, again and again. */
public final class ParallelStream {
    public static void main(String[] arguments) {
        long endNs = System.nanoTime() + (long) (Double.parseDouble(arguments[0]) * 1e9);
        long primes = 0;
        while (System.nanoTime() < endNs) {
            primes += LongStream.range(2, 1_000_000).parallel().filter(ParallelStream::isPrime).count();
        }
        System.out.println(primes);
    }

    private static boolean isPrime(long number) {
        return LongStream.rangeClosed(2, (long) Math.sqrt(number)).noneMatch(divisor -> number % divisor == 0);
    }
}
