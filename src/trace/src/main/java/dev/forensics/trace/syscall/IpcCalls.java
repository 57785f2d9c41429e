package dev.forensics.trace.syscall;

import static dev.forensics.trace.syscall.Row.blocks;
import static dev.forensics.trace.syscall.Row.fallback;
import static dev.forensics.trace.syscall.Row.mayBlock;
import static dev.forensics.trace.syscall.Row.plain;
import static dev.forensics.trace.syscall.Row.special;
import static dev.forensics.trace.syscall.SyscallNumbers.MQ_GETSETATTR;
import static dev.forensics.trace.syscall.SyscallNumbers.MQ_NOTIFY;
import static dev.forensics.trace.syscall.SyscallNumbers.MQ_OPEN;
import static dev.forensics.trace.syscall.SyscallNumbers.MQ_TIMEDRECEIVE;
import static dev.forensics.trace.syscall.SyscallNumbers.MQ_TIMEDSEND;
import static dev.forensics.trace.syscall.SyscallNumbers.MQ_UNLINK;
import static dev.forensics.trace.syscall.SyscallNumbers.MSGCTL;
import static dev.forensics.trace.syscall.SyscallNumbers.MSGGET;
import static dev.forensics.trace.syscall.SyscallNumbers.MSGRCV;
import static dev.forensics.trace.syscall.SyscallNumbers.MSGSND;
import static dev.forensics.trace.syscall.SyscallNumbers.SEMCTL;
import static dev.forensics.trace.syscall.SyscallNumbers.SEMGET;
import static dev.forensics.trace.syscall.SyscallNumbers.SEMOP;
import static dev.forensics.trace.syscall.SyscallNumbers.SEMTIMEDOP;
import static dev.forensics.trace.syscall.SyscallNumbers.SHMAT;
import static dev.forensics.trace.syscall.SyscallNumbers.SHMCTL;
import static dev.forensics.trace.syscall.SyscallNumbers.SHMDT;
import static dev.forensics.trace.syscall.SyscallNumbers.SHMGET;

import java.util.List;

/** System V IPC and POSIX message queues. */
final class IpcCalls {
    private IpcCalls() {}

    static List<Row> rows() {
        return List.of(
                plain(SHMGET, "shmget(int key, size, flags)"),
                special(SHMAT, "shmat(int id, pointer address, flags)"),
                special(SHMDT, "shmdt(pointer address)"),
                fallback(SHMCTL, "shmctl(int id, int command, pointer buffer)").variants("command", memoryCommands()),
                plain(SEMGET, "semget(int key, int count, flags)"),
                blocks(SEMOP, "semop(int id, pointer operations, uint count)"),
                blocks(SEMTIMEDOP, "semtimedop(int id, pointer operations, uint count, pointer timeout)"),
                fallback(SEMCTL, "semctl(int id, int index, int command, hex argument)")
                        .variants("command", semaphoreCommands()),
                plain(MSGGET, "msgget(int key, flags)"),
                blocks(MSGSND, "msgsnd(int id, pointer message, size, flags)"),
                blocks(MSGRCV, "msgrcv(int id, out message, size, long type, flags)")
                        .resultAfter(Layout.LONG, "message", "size"),
                fallback(MSGCTL, "msgctl(int id, int command, pointer buffer)").variants("command", queueCommands()),
                plain(MQ_OPEN, "mq_open(string name, flags, mode, pointer attributes)"),
                plain(MQ_UNLINK, "mq_unlink(string name)"),
                mayBlock(MQ_TIMEDSEND, "mq_timedsend(fd, in message, size, uint priority, pointer deadline)"),
                blocks(MQ_TIMEDRECEIVE, "mq_timedreceive(fd, out message, size, out priority, pointer deadline)")
                        .result("message", "size")
                        .fixed("priority", Layout.INT),
                mayBlock(MQ_NOTIFY, "mq_notify(fd, pointer event)"),
                plain(MQ_GETSETATTR, "mq_getsetattr(fd, pointer new, out old)").fixed("old", Layout.MQ_ATTR));
    }

    private static List<Row> memoryCommands() {
        return List.of(
                plain(0, "IPC_RMID()"),
                plain(1, "IPC_SET(pointer status)"),
                plain(2, "IPC_STAT(out status)").fixed("status", Layout.SHMID_DS),
                plain(3, "IPC_INFO(out limits)").fixed("limits", Layout.SHMINFO),
                plain(11, "SHM_LOCK()"),
                plain(12, "SHM_UNLOCK()"),
                plain(13, "SHM_STAT(out status)").fixed("status", Layout.SHMID_DS),
                plain(14, "SHM_INFO(out usage)").fixed("usage", Layout.SHM_INFO),
                plain(15, "SHM_STAT_ANY(out status)").fixed("status", Layout.SHMID_DS));
    }

    private static List<Row> semaphoreCommands() {
        return List.of(
                plain(0, "IPC_RMID()"),
                plain(1, "IPC_SET(pointer status)"),
                plain(2, "IPC_STAT(out status)").fixed("status", Layout.SEMID_DS),
                plain(3, "IPC_INFO(out limits)").fixed("limits", Layout.SEMINFO),
                plain(11, "GETPID()"),
                plain(12, "GETVAL()"),
                fallback(13, "GETALL(out values)").note("No argument gives the number of values."),
                plain(14, "GETNCNT()"),
                plain(15, "GETZCNT()"),
                plain(16, "SETVAL(int value)"),
                plain(17, "SETALL(pointer values)"),
                plain(18, "SEM_STAT(out status)").fixed("status", Layout.SEMID_DS),
                plain(19, "SEM_INFO(out usage)").fixed("usage", Layout.SEMINFO),
                plain(20, "SEM_STAT_ANY(out status)").fixed("status", Layout.SEMID_DS));
    }

    private static List<Row> queueCommands() {
        return List.of(
                plain(0, "IPC_RMID()"),
                plain(1, "IPC_SET(pointer status)"),
                plain(2, "IPC_STAT(out status)").fixed("status", Layout.MSQID_DS),
                plain(3, "IPC_INFO(out limits)").fixed("limits", Layout.MSGINFO),
                plain(11, "MSG_STAT(out status)").fixed("status", Layout.MSQID_DS),
                plain(12, "MSG_INFO(out usage)").fixed("usage", Layout.MSGINFO),
                plain(13, "MSG_STAT_ANY(out status)").fixed("status", Layout.MSQID_DS));
    }
}
