package dev.forensics.record.group;

import dev.forensics.agent.Abi;
import dev.forensics.record.arena.GroupSlot;
import dev.forensics.record.arena.ProcessSlot;

/** Ends the exactness of groups to which nothing may lead up, because their parent's stream has lost its last events. */
final class LostForks {
    private LostForks() {}

    /** It reads the arena, since the recorder may not know the children yet. Each group follows at its next drain. */
    static void observeOffspring(RecordedService service, RecordedGroup parents) {
        for (int index = 0; index < service.arena.processLimit(); index++) {
            ProcessSlot child = service.arena.process(index);
            RecordedProcess parent = service.processes.get(child.parentIndex());
            if (child.state() < Abi.PROCESS_FORKING || parent == null || !parent.group.equals(parents)) {
                continue;
            }
            RecordedGroup known = service.groups.get(child.groupIndex());
            GroupSlot slot = service.arena.group(child.groupIndex());
            if ((known == null || !known.hasCheckpoint) && slot.changeState(Abi.GROUP_EXACT, Abi.GROUP_OBSERVED)) {
                slot.wakeWaiters();
                if (known != null) {
                    observeOffspring(service, known);
                }
            }
        }
    }
}
