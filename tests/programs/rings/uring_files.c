// Works on files through io_uring: vectors, links, a kernel worker, shared keys, direct I/O, and registered buffers.
// flags: -luring
#include "uring.h"

static struct io_uring ring;
static char data[4 * PAGE], copy[4 * PAGE] __attribute__((aligned(PAGE)));

static void write_and_read_back(int fd) {
    int results[3];
    struct iovec parts[] = {{copy, 100}, {copy + 100, sizeof copy - 100}};
    fill_random(data, sizeof data);
    REQUEST(&ring, 0, IOSQE_IO_LINK, write, fd, data, sizeof data, 0);
    REQUEST(&ring, 1, IOSQE_IO_LINK, fsync, fd, 0);
    REQUEST(&ring, 2, IOSQE_ASYNC, readv, fd, parts, 2, 0);
    collect(&ring, 3, results);
    CHECK(results[0] == sizeof data && results[1] == 0 && results[2] == sizeof data);
    CHECK(memcmp(data, copy, sizeof data) == 0);
    show("vectors", digest(copy, sizeof copy));
}

// At the checkpoint one of the reads is complete but not yet taken, and the other has yet to get its data.
static void read_with_one_key(void) {
    int early[2], late[2], results[8];
    char first[8], second[8];
    CHECK(pipe(early) == 0 && pipe(late) == 0);
    REQUEST(&ring, 7, 0, read, late[0], second, sizeof second, -1);
    REQUEST(&ring, 7, 0, read, early[0], first, sizeof first, -1);
    REQUEST(&ring, 7, 0, write, early[1], data, sizeof first, -1);
    CHECK(io_uring_submit(&ring) == 3);
    midpoint();
    collect(&ring, 2, results);
    CHECK(write(late[1], data + 8, sizeof second) == sizeof second);
    collect(&ring, 1, results);
    CHECK(memcmp(first, data, 8) == 0 && memcmp(second, data + 8, 8) == 0);
    show("one key", digest(first, sizeof first) ^ digest(second, sizeof second));
}

// The file ends inside a sector, which the device fills all the same.
static void read_directly(int fd) {
    CHECK(ftruncate(fd, PAGE + 10) == 0);
    int direct = PERFORM(&ring, openat, AT_FDCWD, "data", O_RDONLY | O_DIRECT, 0);
    memset(copy, 1, sizeof copy);
    CHECK(PERFORM(&ring, read, direct >= 0 ? direct : fd, copy, sizeof copy, 0) == PAGE + 10);
    CHECK(memcmp(data, copy, PAGE + 10) == 0);
    show("direct", digest(copy, sizeof copy));
    CHECK(direct < 0 || PERFORM(&ring, close, direct) == 0);
}

static void use_registrations(int fd) {
    struct io_uring_probe *probe = io_uring_get_probe_ring(&ring);
    CHECK(probe && io_uring_opcode_supported(probe, IORING_OP_READ_FIXED));
    CHECK(io_uring_register_ring_fd(&ring) == 1 && io_uring_register_files(&ring, &fd, 1) == 0);
    CHECK(io_uring_register_buffers(&ring, &(struct iovec){copy, sizeof copy}, 1) == 0);
    REQUEST(&ring, 0, IOSQE_FIXED_FILE, read_fixed, 0, copy + 5, 1000, 300, 0);
    CHECK(take_completion(&ring).res == 1000 && memcmp(copy + 5, data + 300, 1000) == 0);
    show("registered", digest(copy, sizeof copy));
}

int main(void) {
    struct statx status;
    start_uring(&ring, 8, 0);
    int fd = PERFORM(&ring, openat, AT_FDCWD, "data", O_RDWR | O_CREAT | O_TRUNC, 0644);
    write_and_read_back(fd);
    read_with_one_key();
    read_directly(fd);
    CHECK(PERFORM(&ring, statx, AT_FDCWD, "data", 0, STATX_BASIC_STATS, &status) == 0 && status.stx_size == PAGE + 10);
    show("status", digest(&status, sizeof status));
    use_registrations(fd);
    io_uring_queue_exit(&ring);
}
