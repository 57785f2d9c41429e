package dev.forensics.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.report.language.LanguageTask;
import dev.forensics.report.runtime.StackText;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ThreadStatesTest {
    @Test
    void runningAndDeadlockedTasksAreShownAmongAnyNumberOfOthers() {
        List<LanguageTask> tasks = new ArrayList<>();
        for (int number = 0; number < LanguageTask.MOST_LISTED; number++) {
            tasks.add(new LanguageTask("go", "idle", null, "for channel " + number, List.of()));
        }
        List<String> warnings = new ArrayList<>();
        assertThat(ThreadStates.listed(tasks, warnings::add)).isEqualTo(tasks);
        assertThat(warnings).isEmpty();

        tasks.add(new LanguageTask("go", "failing", 7, null, List.of()));
        tasks.add(new LanguageTask("go", "stuck", null, "for a mutex", List.of(), true));
        List<LanguageTask> listed = ThreadStates.listed(tasks, warnings::add);

        assertThat(listed).hasSize(LanguageTask.MOST_LISTED);
        assertThat(warnings).singleElement().asString().startsWith("only 10000 tasks");
        assertThat(StackText.ofTasks(listed, 2, 1)).contains("stuck, waits for a mutex", "failing, on thread 7");
    }
}
