package dev.forensics.trace.syscall;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.linux.abi.Errno;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;

/** Reads the encoded table the way the agent does. */
class AgentTableTest {
    private final byte[] table = AgentTable.encode(true);

    @Test
    void holdsTheNumberedRowsAndEverySubcommand() {
        assertThat(table).hasSize((512 + Rows.subcommands().size()) * 64).hasSizeLessThanOrEqualTo(64 * 1024);
    }

    @Test
    void rowsHaveTheDocumentedBytes() {
        assertRow(SyscallNumbers.READ, "02030100 00000000", "02010200 01000000");
        assertRow(SyscallNumbers.SENDFILE, "02040300 00000000", "01020000 08000000");
        assertRow(SyscallNumbers.DUP2, "02020500 00000100", "");
        assertRow(SyscallNumbers.PPOLL, "03052000 00030000", "03000101 08000000 01020003 10000000");
        assertRow(SyscallNumbers.MSGRCV, "03050000 00000000", "02010200 01000800");
        assertRow(SyscallNumbers.PKEY_ALLOC, "04020000 0000001c", "");
        assertRow(400, "00060000 00000000", "");
    }

    @Test
    void theLookupReachesEveryRow() {
        for (Syscall call : SyscallTable.all()) {
            assertReaches(call, new long[] {-1, -1, -1, -1, -1, -1});
        }
    }

    @Test
    void whatIsNotListedTakesTheParentsHandling() {
        assertThat(handling(SyscallNumbers.IOCTL, 3, 0x12345678)).isEqualTo(Handling.FALLBACK.code());
        assertThat(handling(SyscallNumbers.MADVISE, 0, 0, 77)).isEqualTo(Handling.REFUSED.code());
        assertThat(handling(SyscallNumbers.GETSOCKOPT, 3, 6, 1)).isEqualTo(Handling.PLAIN.code());
        assertThat(handling(SyscallNumbers.GETSOCKOPT, 3, 6, 35)).isEqualTo(Handling.REFUSED.code());
    }

    @Test
    void cachestatAndFiemapExerciseTheFallback() {
        assertThat(handling(SyscallNumbers.CACHESTAT)).isEqualTo(Handling.FALLBACK.code());
        assertThat(handling(SyscallNumbers.IOCTL, 3, 0xc020660bL)).isEqualTo(Handling.FALLBACK.code());
    }

    @Test
    void asynchronousInterfacesCanBeRefused() {
        byte[] refusing = AgentTable.encode(false);

        assertThat((int) find(refusing, SyscallNumbers.IO_URING_SETUP).get(0)).isEqualTo(Handling.REFUSED.code());
        assertThat((int) find(refusing, SyscallNumbers.IO_SUBMIT).get(7)).isEqualTo(Errno.ENOSYS);
        assertThat(handling(SyscallNumbers.IO_URING_SETUP)).isEqualTo(Handling.SPECIAL.code());
        assertThat(handling(SyscallNumbers.IO_SUBMIT)).isEqualTo(Handling.SPECIAL.code());
        assertThat(handling(SyscallNumbers.RSEQ)).isEqualTo(Handling.REFUSED.code());
    }

    private void assertRow(int number, String head, String outputs) {
        String expected = (head + "00".repeat(16) + outputs).replace(" ", "");
        assertThat(HexFormat.of().formatHex(table, number * 64, (number + 1) * 64))
                .isEqualTo(expected + "0".repeat(128 - expected.length()));
    }

    private void assertReaches(Syscall row, long[] arguments) {
        Syscall expected = row.resolve(arguments);
        ByteBuffer found = find(table, row.number(), arguments);
        assertThat((int) found.get(0))
                .as(row.name())
                .isEqualTo(expected.handling().code());
        assertThat((int) found.get(1))
                .as(row.name())
                .isEqualTo(expected.arguments().size());
        assertThat(found.getInt(16)).as(row.name()).isEqualTo(expected.selectorValue());
        for (Syscall variant : row.variants()) {
            long[] chosen = arguments.clone();
            long ignoredBits = ~Integer.toUnsignedLong(row.selector().mask());
            chosen[row.selector().argument()] = ignoredBits | variant.selectorValue();
            assertReaches(variant, chosen);
        }
    }

    private int handling(int number, long... arguments) {
        return find(table, number, arguments).get(0);
    }

    private static ByteBuffer find(byte[] table, int index, long... arguments) {
        ByteBuffer row = row(table, index);
        for (int i = 0; i < row.getShort(10); i++) {
            int variant = row.getShort(8) + i;
            if (((int) arguments[row.get(4)] & row.getInt(12))
                    == row(table, variant).getInt(16)) {
                return find(table, variant, arguments);
            }
        }
        return row;
    }

    private static ByteBuffer row(byte[] table, int index) {
        return ByteBuffer.wrap(table).slice(index * 64, 64).order(ByteOrder.LITTLE_ENDIAN);
    }
}
