// Children end while the recorder is still looking through their many mappings for a checkpoint.
#include "check.h"

enum { MAPPINGS = 1000 };

int main(void) {
    midpoint();
    for (int delay_ms = 1; delay_ms <= 32; delay_ms *= 2) {
        pid_t child = fork_child();
        if (child == 0) {
            char *memory = map_memory(2 * MAPPINGS * PAGE, MAP_PRIVATE, -1);
            for (long i = 0; i < MAPPINGS; i++) {
                memory[2 * i * PAGE] = 1;
                CHECK(mprotect(memory + 2 * i * PAGE, PAGE, PROT_READ) == 0);
            }
            // Asks for a checkpoint, and does not wait for it.
            mknod(midpoint_path, S_IFREG | 0666, 0);
            sleep_ms(delay_ms);
            _exit(delay_ms);
        }
        CHECK(reap(child) == delay_ms);
        midpoint();
    }
}
