package dev.forensics.trace.syscall;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.reflect.Field;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SyscallTableTest {
    @Test
    void everyAssignedNumberHasARow() {
        IntStream assigned = IntStream.concat(IntStream.rangeClosed(0, 336), IntStream.rangeClosed(424, 472));
        assertThat(SyscallTable.all().stream().map(Syscall::number))
                .containsExactlyElementsOf(assigned.boxed().toList());
    }

    @Test
    void constantsAreNamedAfterTheirRows() throws Exception {
        for (Field field : SyscallNumbers.class.getFields()) {
            assertThat(SyscallTable.name(field.getInt(null)))
                    .matches("_?" + field.getName().toLowerCase(Locale.ROOT));
        }
    }

    @Test
    void unknownNumbersStillHaveAName() {
        assertThat(SyscallTable.lookup(-1)).isEmpty();
        assertThat(SyscallTable.lookup(400)).isEmpty();
        assertThat(SyscallTable.name(999)).isEqualTo("syscall_999");
    }

    @Test
    void rowsFitTheAgentsFormatAndAreUnambiguous() {
        for (Syscall row : Rows.callsAndSubcommands()) {
            assertThat(row.arguments())
                    .as(row.name())
                    .hasSizeLessThanOrEqualTo(6)
                    .extracting(Argument::name)
                    .doesNotHaveDuplicates();
            assertThat(row.outputs()).as(row.name()).hasSizeLessThanOrEqualTo(AgentTable.MAX_OUTPUTS);
            assertThat(row.error() != 0).as(row.name()).isEqualTo(row.handling() == Handling.REFUSED);
            assertThat(row.variants())
                    .as(row.name())
                    .extracting(Syscall::selectorValue)
                    .doesNotHaveDuplicates()
                    .allMatch(value -> (value & ~row.selector().mask()) == 0);
        }
    }

    @Test
    void everyOutArgumentOfAModelledRowHasAnOutput() {
        for (Syscall row : Rows.callsAndSubcommands()) {
            if (row.handling() == Handling.FALLBACK
                    || row.handling() == Handling.REFUSED
                    || row.name().equals("no id for the parent")) {
                continue;
            }
            for (int i = 0; i < row.arguments().size(); i++) {
                if (row.arguments().get(i).type() == ArgumentType.OUT) {
                    assertThat(covers(row, i))
                            .as("%s, argument %d", row.name(), i)
                            .isTrue();
                }
            }
        }
    }

    @Test
    void aSubcommandKeepsTheArgumentsUpToItsSelector() {
        long waitPrivate = 128;
        Syscall wait = SyscallTable.lookup(SyscallNumbers.FUTEX).orElseThrow().resolve(new long[] {0, waitPrivate});

        assertThat(wait.name()).isEqualTo("FUTEX_WAIT");
        assertThat(wait.arguments())
                .extracting(Argument::name)
                .isEqualTo(List.of("word", "operation", "expected", "timeout"));
    }

    @Test
    void aMistakeInARowIsNamed() {
        assertThatThrownBy(() -> Row.plain(0, "read(fd, out buffer)")
                        .result("buffer", "count")
                        .build())
                .hasMessageContaining("no argument named count");
        assertThatThrownBy(() -> Row.plain(0, "read(file fd)").build()).hasMessageContaining("unknown argument type");
    }

    private static boolean covers(Syscall row, int argument) {
        return row.outputs().stream()
                .anyMatch(output -> output.argument() == argument
                        || (output.shape() == Shape.LENGTH_POINTER && output.countArgument() == argument));
    }
}
