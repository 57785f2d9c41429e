// Has the kernel write its own data and code, by every kind of write to each name of its memory file.
#include "check.h"
#include <sys/uio.h>

static volatile long words[2];

static void expect(const char *way, long written, const long values[2]) {
    CHECK(written == sizeof words && words[0] == values[0] && words[1] == values[1]);
    show(way, words[0] ^ words[1]);
}

static void write_in_every_way(int memory) {
    long values[2], place = (long)words;
    const struct iovec halves[] = {{values, 3}, {(char *)values + 3, sizeof values - 3}};
    fill_random(values, sizeof values);
    expect("pwrite", pwrite(memory, values, sizeof values, place), values);
    values[0]++;
    expect("pwritev", pwritev(memory, halves, 2, place), values);
    values[1]++;
    CHECK(lseek(memory, place, SEEK_SET) == place);
    expect("write", write(memory, values, sizeof values), values);
    values[0]++;
    CHECK(lseek(memory, place, SEEK_SET) == place);
    expect("writev", writev(memory, halves, 2), values);
    values[1]++;
    CHECK(lseek(memory, place, SEEK_SET) == place);
    expect("pwritev2", pwritev2(memory, halves, 2, -1, 0), values);
}

static void write_through(const char *format) {
    char path[64];
    sprintf(path, format, gettid());
    int memory = open(path, O_WRONLY), copy = dup(memory);
    CHECK(copy >= 0 && close(memory) == 0);
    write_in_every_way(copy);
    CHECK(close(copy) == 0);
}

static void *write_from_thread(UNUSED void *unused) {
    write_through("/proc/thread-self/mem");
    write_through("/proc/%d/mem");
    return NULL;
}

// The kernel copies a page at a time, and reports only the fault.
static void write_from_broken_source(int memory) {
    char *source = map_memory(2 * PAGE, MAP_PRIVATE, -1), *target = map_memory(2 * PAGE, MAP_PRIVATE, -1);
    fill_random(source, PAGE);
    CHECK(mprotect(source + PAGE, PAGE, PROT_NONE) == 0);
    CHECK_FAILS(pwrite(memory, source, 2 * PAGE, (long)target), EFAULT);
    show("before the fault", digest(target, PAGE));
}

static void write_code(int memory) {
    const unsigned char read_time_stamp[] = {0x0f, 0x31, 0xc3};
    char *code = map_memory(PAGE, MAP_PRIVATE, -1);
    CHECK(mprotect(code, PAGE, PROT_READ | PROT_EXEC) == 0);
    // A kernel may refuse to override the protection.
    if (pwrite(memory, read_time_stamp, sizeof read_time_stamp, (long)code) > 0) {
        show("time stamp", ((unsigned (*)(void))code)());
    }
}

int main(void) {
    int memory = open("/proc/self/mem", O_RDWR);
    write_in_every_way(memory);
    midpoint();
    write_in_every_way(memory);
    join_thread(start_thread(write_from_thread, NULL));
    write_from_broken_source(memory);
    write_code(memory);

    long values[2];
    const struct iovec from = {values, sizeof values}, to[] = {{(void *)words, 5}, {(char *)words + 5, 11}};
    fill_random(values, sizeof values);
    expect("process_vm_writev", process_vm_writev(getpid(), &from, 1, to, 2, 0), values);
}
