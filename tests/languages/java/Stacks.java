import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.util.Random;

/** Descends by every kind of call, along random paths, and now and then prints its own stack at the bottom. */
public final class Stacks {
    interface Step {
        long take(int plan) throws Throwable;
    }

    static final class Left implements Step {
        @Override
        public long take(int plan) throws Throwable {
            return descend(plan) + 1;
        }
    }

    static final class Right implements Step {
        @Override
        public long take(int plan) throws Throwable {
            return descend(plan) + 2;
        }
    }

    static final FileOutputStream OUT = new FileOutputStream(FileDescriptor.out);
    static final Step[] STEPS = {new Left(), new Right(), plan -> descend(plan) + 3};
    static final RuntimeException UNWIND = new RuntimeException();
    static final long[] NUMBERS = new long[64];
    static MethodHandle handle;
    static Method reflected;
    static boolean printing;

    public static void main(String[] arguments) throws Throwable {
        handle = MethodHandles.lookup().findStatic(Stacks.class, "descend", MethodType.methodType(long.class, int.class));
        reflected = Stacks.class.getDeclaredMethod("descend", int.class);
        Random random = new Random(1);
        for (int round = 0; round < 6000; round++) {
            descend(random.nextInt(1 << 15));
        }
        Midpoint.pass();
        for (int round = 0; round < 2400; round++) {
            printing = round % 4 == 0;
            descend(random.nextInt(1 << 15));
        }
    }

    static long descend(int plan) throws Throwable {
        int rest = plan >> 3;
        return plan == 0 ? bottom() : choose(plan & 7, rest);
    }

    static long choose(int way, int rest) throws Throwable {
        switch (way) {
            case 0:
                return interpreted(rest, 0.5, rest);
            case 1:
                return locked(rest);
            case 2:
                return (long) handle.invokeExact(rest);
            case 3:
                return (Long) reflected.invoke(null, rest);
            case 4:
                return catching(rest);
            case 5:
                return manyArguments(1, 2, 3, 4, 5, 6, 7, 8, rest);
            default:
                return STEPS[rest % 3].take(rest);
        }
    }

    /** The test keeps the compilers away from it. */
    static long interpreted(long wide, double fraction, int plan) throws Throwable {
        long sum = wide + (long) Math.sqrt(fraction);
        return sum + manyArguments(1, 2, 3, 4, 5, 6, 7, 8, plan);
    }

    static synchronized long locked(int plan) throws Throwable {
        System.arraycopy(NUMBERS, 0, NUMBERS, 1, plan & 31);
        return descend(plan);
    }

    static long manyArguments(long a, long b, long c, long d, long e, long f, long g, long h, int plan) throws Throwable {
        return descend(plan) + a + b + c + d + e + f + g + h;
    }

    static long catching(int plan) throws Throwable {
        try {
            return throwing(plan);
        } catch (RuntimeException expected) {
            return 0;
        }
    }

    static long throwing(int plan) throws Throwable {
        descend(plan);
        throw UNWIND;
    }

    static long bottom() throws Throwable {
        return printing ? print() : 0;
    }

    static long print() throws Throwable {
        StringBuilder text = new StringBuilder("stack");
        StackTraceElement[] frames = new Throwable().getStackTrace();
        for (int index = 1; index < frames.length; index++) {
            StackTraceElement frame = frames[index];
            text.append('|').append(frame.getClassName()).append('.').append(frame.getMethodName());
            text.append(':').append(Math.max(0, frame.getLineNumber()));
        }
        OUT.write(text.append('\n').toString().getBytes(StandardCharsets.UTF_8));
        return 0;
    }
}
