package dev.forensics.record.request;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.sys.FileStatus;
import dev.forensics.record.arena.Mailbox.Request;
import dev.forensics.record.group.RecordedProcess;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Optional;

/** Tells an agent whose filter forbids fstat what the recording needs to know of a descriptor, and no more. */
final class FileKinds {
    private FileKinds() {}

    static void serve(RecordedProcess process, Request request) {
        String name = "fd/" + (int) request.first();
        Optional<FileStatus> found = FileStatus.ofPath("/proc/" + process.pid + "/" + name);
        if (found.isEmpty()) {
            process.mailbox.answer(request, Abi.ANSWER_REFUSED, 0);
            return;
        }
        FileStatus file = found.get();
        int answer = Abi.ANSWER_DONE;
        ByteBuffer streams = ByteBuffer.wrap(process.agent.streams()).order(ByteOrder.LITTLE_ENDIAN);
        for (int kind : new int[] {Abi.FILE_IS_STDOUT, Abi.FILE_IS_STDERR}) {
            long device = streams.getLong();
            long inode = streams.getLong();
            answer |= device == file.device() && inode == file.inode() ? kind : 0;
        }
        if (file.isRegular()) {
            boolean mayBeMemory =
                    file.size() == 0 && ProcFiles.link(process.pid, name).endsWith("/mem");
            answer |= Abi.FILE_IS_REGULAR | (mayBeMemory ? Abi.FILE_IS_MEMORY : 0);
        }
        process.mailbox.answer(request, answer, file.isRegular() ? file.inode() : 0);
    }
}
