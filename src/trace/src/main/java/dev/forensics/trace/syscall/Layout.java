package dev.forensics.trace.syscall;

/** What the kernel writes, with the size of the kernel's type, which is not always that of the C library's. */
enum Layout {
    BYTE(1, "char"),
    SHORT(2, "short"),
    INT(4, "int"),
    LONG(8, "long"),
    INT_PAIR(8, "int[2]"),
    TASK_NAME(16, "char[16]"),
    ARPREQ(68, "struct arpreq"),
    CAPABILITIES(24, "struct __user_cap_data_struct[2]"),
    EPOLL_EVENT(12, "struct epoll_event"),
    FLOCK(32, "struct flock"),
    FSTRIM_RANGE(24, "struct fstrim_range"),
    FSXATTR(28, "struct fsxattr"),
    F_OWNER_EX(8, "struct f_owner_ex"),
    IFREQ(40, "struct ifreq"),
    IO_EVENT(32, "struct io_event"),
    IO_URING_PARAMS(120, "struct io_uring_params"),
    ITIMERSPEC(32, "struct itimerspec"),
    ITIMERVAL(32, "struct __kernel_old_itimerval"),
    MQ_ATTR(64, "struct mq_attr"),
    MSGINFO(32, "struct msginfo"),
    MSQID_DS(120, "struct msqid64_ds"),
    POLLFD(8, "struct pollfd"),
    RLIMIT(16, "struct rlimit64"),
    RUSAGE(144, "struct rusage"),
    SECCOMP_NOTIF(80, "struct seccomp_notif"),
    SECCOMP_NOTIF_SIZES(6, "struct seccomp_notif_sizes"),
    SEMID_DS(104, "struct semid64_ds"),
    SEMINFO(40, "struct seminfo"),
    SHMID_DS(112, "struct shmid64_ds"),
    SHMINFO(72, "struct shminfo64"),
    SHM_INFO(48, "struct shm_info"),
    SIGACTION(32, "struct sigaction"),
    SIGINFO(128, "siginfo_t"),
    SIGSET(8, "sigset_t"),
    STACK(24, "stack_t"),
    STAT(144, "struct stat"),
    STATFS(120, "struct statfs"),
    STATX(256, "struct statx"),
    SYSINFO(112, "struct sysinfo"),
    TERMIO(18, "struct termio"),
    TERMIOS(36, "struct termios"),
    TERMIOS2(44, "struct termios2"),
    TIMESPEC(16, "struct __kernel_timespec"),
    TIMEVAL(16, "struct __kernel_old_timeval"),
    TIMEX(208, "struct __kernel_timex"),
    TIMEZONE(8, "struct timezone"),
    TMS(32, "struct tms"),
    USER_FPREGS(512, "struct user_fpregs_struct"),
    USER_REGS(216, "struct user_regs_struct"),
    USTAT(32, "struct { int free_blocks; long free_inodes; char names[2][6]; }"),
    UTSNAME(390, "struct new_utsname"),
    WINSIZE(8, "struct winsize");

    private final int size;
    private final String kernelType;

    Layout(int size, String kernelType) {
        this.size = size;
        this.kernelType = kernelType;
    }

    int size() {
        return size;
    }

    /** The type as C spells it with the kernel's headers. */
    String kernelType() {
        return kernelType;
    }
}
