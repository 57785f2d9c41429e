import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;

/** Fails in the way that its argument names. */
public final class Orders {
    enum Plan {
        FREE,
        GOLD
    }

    record Order(int id, String item, Plan plan) {}

    static final class Stop extends RuntimeException {
        Stop() {
            super("stop", null, false, false);
        }
    }

    static final Stop STOP = new Stop();
    static boolean hasLookalikes;

    public static void main(String[] arguments) throws Exception {
        Midpoint.pass();
        hasLookalikes = List.of(arguments).contains("alike");
        try {
            Integer.parseInt("harmless");
        } catch (NumberFormatException expected) {
            expected.printStackTrace();
        }
        switch (arguments[0]) {
            case "main" -> order("seven€"); // main orders
            case "exit" -> new Thread(Orders::serve, "clerk").start();
            case "fault" -> fault();
            default -> survive(Integer.parseInt(arguments[1]));
        }
    }

    static void fault() throws ReflectiveOperationException {
        Class<?> unsafe = Class.forName("sun.misc.Unsafe");
        Field instance = unsafe.getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        unsafe.getMethod("putLong", long.class, long.class).invoke(instance.get(null), 8L, 0L); // fault writes
    }

    static void serve() {
        try {
            order("seven€");
        } catch (IllegalStateException failure) {
            failure.printStackTrace();
            if (hasLookalikes) {
                failAlike();
                System.gc();
                failAlike();
            }
            System.exit(3);
        }
    }

    /** Another thread throws the same from the same line, and catches it. */
    static void failAlike() {
        FutureTask<Long> task = new FutureTask<>(() -> price(null, "seven€", 0, null));
        new Thread(task).start();
        while (!task.isDone()) {
            LockSupport.parkNanos(1_000_000);
        }
    }

    static void order(String count) {
        Map<String, Integer> stock = new HashMap<>(Map.of("tea", 4));
        price(new Order(7, "tea", Plan.GOLD), count, 1L << 40, stock); // order asks
    }

    static long price(Order order, String count, long limit, Map<String, Integer> stock) {
        double discount = 0.25;
        List<Object> seen = new ArrayList<>(List.of(true, 'x'));
        int[] sizes = {1, 2, 3};
        try {
            return Math.min(limit, Integer.parseInt(count)); // price parses
        } catch (NumberFormatException problem) {
            throw new IllegalStateException("no price for " + count, problem); // price throws
        }
    }

    static void survive(int rounds) {
        for (int round = 0; round < rounds; round++) {
            for (int way = 0; way < 4; way++) {
                attempt(way, round);
            }
        }
    }

    static int attempt(int way, int round) {
        try {
            return guarded(way, round);
        } catch (RuntimeException expected) {
            return 0;
        }
    }

    static int guarded(int way, int round) {
        try {
            return fail(way, round);
        } finally {
            STOP.hashCode();
        }
    }

    static int fail(int way, int round) {
        if (way == 0) {
            throw new IllegalArgumentException("round".concat(String.valueOf(round))); // fail throws
        } else if (way == 1) {
            throw refusal(); // fail refuses
        } else if (way == 2) {
            throw STOP; // fail stops
        }
        return round / (way - 3); // fail divides
    }

    static UnsupportedOperationException refusal() {
        return new UnsupportedOperationException("refused"); // refusal makes
    }
}
