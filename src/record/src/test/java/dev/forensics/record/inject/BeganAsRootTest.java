package dev.forensics.record.inject;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.linux.proc.Namespace;
import dev.forensics.linux.proc.ProcFiles;
import org.junit.jupiter.api.Test;

class BeganAsRootTest {
    @Test
    void theAuxiliaryVectorSaysWhoStartedThisProcess() {
        int self = (int) ProcessHandle.current().pid();
        assertThat(Privileges.beganAsRoot(self, Namespace.chainOf(self, "user")))
                .isEqualTo(ProcFiles.statusNumber(self, "Uid") == 0);
    }
}
