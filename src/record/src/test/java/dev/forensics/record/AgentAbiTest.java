package dev.forensics.record;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.agent.Abi;
import dev.forensics.trace.event.Event;
import dev.forensics.trace.event.EventTag;
import dev.forensics.trace.syscall.AgentTable;
import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The stored format is written down in Java and in the agent's headers, and the two must agree. */
class AgentAbiTest {
    @Test
    void eventTagsAgree() throws ReflectiveOperationException {
        List<Field> tags = Arrays.stream(Abi.class.getFields())
                .filter(field ->
                        field.getName().startsWith("EVENT_") && !field.getName().contains("_AT_"))
                .toList();
        assertThat(tags).hasSizeGreaterThan(10);
        for (Field tag : tags) {
            assertThat(EventTag.class
                            .getField(tag.getName().substring("EVENT_".length()))
                            .get(null))
                    .as(tag.getName())
                    .isEqualTo(tag.get(null));
        }
        assertThat(List.of(Event.EndKind.EXIT.ordinal(), Event.EndKind.SIGNAL.ordinal(), EventTag.CLOCK_SLOTS))
                .containsExactly(Abi.END_EXIT, Abi.END_SIGNAL, Abi.CLOCK_SLOTS);
    }

    @Test
    void theAddressesThatIncidentsContainStayWhereTheyAre() {
        assertThat(List.of(Abi.SYSCALL_ENTRY, Abi.VDSO_ENTRY)).containsExactly(0x6a0200000000L, 0x6a0200000010L);
    }

    @Test
    void theCallTableFitsItsPlace() {
        assertThat(AgentTable.encode(true).length).isLessThanOrEqualTo(Abi.MAX_ROWS * 64);
    }
}
