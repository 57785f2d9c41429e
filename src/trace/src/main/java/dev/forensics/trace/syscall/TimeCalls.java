package dev.forensics.trace.syscall;

import static dev.forensics.trace.syscall.Row.blocks;
import static dev.forensics.trace.syscall.Row.plain;
import static dev.forensics.trace.syscall.Row.special;
import static dev.forensics.trace.syscall.SyscallNumbers.ADJTIMEX;
import static dev.forensics.trace.syscall.SyscallNumbers.ALARM;
import static dev.forensics.trace.syscall.SyscallNumbers.CLOCK_ADJTIME;
import static dev.forensics.trace.syscall.SyscallNumbers.CLOCK_GETRES;
import static dev.forensics.trace.syscall.SyscallNumbers.CLOCK_GETTIME;
import static dev.forensics.trace.syscall.SyscallNumbers.CLOCK_NANOSLEEP;
import static dev.forensics.trace.syscall.SyscallNumbers.CLOCK_SETTIME;
import static dev.forensics.trace.syscall.SyscallNumbers.GETITIMER;
import static dev.forensics.trace.syscall.SyscallNumbers.GETTIMEOFDAY;
import static dev.forensics.trace.syscall.SyscallNumbers.NANOSLEEP;
import static dev.forensics.trace.syscall.SyscallNumbers.SETITIMER;
import static dev.forensics.trace.syscall.SyscallNumbers.SETTIMEOFDAY;
import static dev.forensics.trace.syscall.SyscallNumbers.TIME;
import static dev.forensics.trace.syscall.SyscallNumbers.TIMERFD_CREATE;
import static dev.forensics.trace.syscall.SyscallNumbers.TIMERFD_GETTIME;
import static dev.forensics.trace.syscall.SyscallNumbers.TIMERFD_SETTIME;
import static dev.forensics.trace.syscall.SyscallNumbers.TIMER_CREATE;
import static dev.forensics.trace.syscall.SyscallNumbers.TIMER_DELETE;
import static dev.forensics.trace.syscall.SyscallNumbers.TIMER_GETOVERRUN;
import static dev.forensics.trace.syscall.SyscallNumbers.TIMER_GETTIME;
import static dev.forensics.trace.syscall.SyscallNumbers.TIMER_SETTIME;
import static dev.forensics.trace.syscall.SyscallNumbers.TIMES;

import java.util.List;

/** Calls about clocks, sleeping and timers. */
final class TimeCalls {
    private TimeCalls() {}

    static List<Row> rows() {
        return List.of(
                special(CLOCK_GETTIME, "clock_gettime(int clock, out time)").fixed("time", Layout.TIMESPEC),
                special(CLOCK_GETRES, "clock_getres(int clock, out resolution)").fixed("resolution", Layout.TIMESPEC),
                special(GETTIMEOFDAY, "gettimeofday(out time, out zone)")
                        .fixed("time", Layout.TIMEVAL)
                        .fixed("zone", Layout.TIMEZONE),
                special(TIME, "time(out seconds)").fixed("seconds", Layout.LONG),
                plain(TIMES, "times(out times)").fixed("times", Layout.TMS),
                plain(CLOCK_SETTIME, "clock_settime(int clock, pointer time)"),
                plain(SETTIMEOFDAY, "settimeofday(pointer time, pointer zone)"),
                plain(ADJTIMEX, "adjtimex(out state)")
                        .fixed("state", Layout.TIMEX)
                        .evenOnFailure(),
                plain(CLOCK_ADJTIME, "clock_adjtime(int clock, out state)").fixed("state", Layout.TIMEX),
                blocks(NANOSLEEP, "nanosleep(pointer duration, out remaining)").timeLeft("remaining", Layout.TIMESPEC),
                blocks(CLOCK_NANOSLEEP, "clock_nanosleep(int clock, flags, pointer duration, out remaining)")
                        .timeLeft("remaining", Layout.TIMESPEC)
                        .variants("flags", 1, List.of(blocks(1, "TIMER_ABSTIME(pointer deadline)"))),
                plain(ALARM, "alarm(uint seconds)"),
                plain(GETITIMER, "getitimer(int which, out value)").fixed("value", Layout.ITIMERVAL),
                plain(SETITIMER, "setitimer(int which, pointer new, out old)").fixed("old", Layout.ITIMERVAL),
                // The id is written before the clock is asked, which may still refuse.
                plain(TIMER_CREATE, "timer_create(int clock, pointer event, out timer)")
                        .fixed("timer", Layout.INT)
                        .evenOnFailure(),
                plain(TIMER_SETTIME, "timer_settime(int timer, flags, pointer new, out old)")
                        .fixed("old", Layout.ITIMERSPEC),
                plain(TIMER_GETTIME, "timer_gettime(int timer, out value)").fixed("value", Layout.ITIMERSPEC),
                plain(TIMER_GETOVERRUN, "timer_getoverrun(int timer)"),
                plain(TIMER_DELETE, "timer_delete(int timer)"),
                plain(TIMERFD_CREATE, "timerfd_create(int clock, flags)"),
                plain(TIMERFD_SETTIME, "timerfd_settime(fd, flags, pointer new, out old)")
                        .fixed("old", Layout.ITIMERSPEC),
                plain(TIMERFD_GETTIME, "timerfd_gettime(fd, out value)").fixed("value", Layout.ITIMERSPEC));
    }
}
