// Writes a tiny 32-bit program and runs it.
// unrecorded-child
#include "check.h"

#include <elf.h>
#include <stddef.h>

enum { BASE = 0x8048000, NOT_SUPPORTED = 99 };

struct image {
    Elf32_Ehdr header;
    Elf32_Phdr segment;
    unsigned char code[12];
};

int main(void) {
    struct image image = {
        .header = {.e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS32, ELFDATA2LSB, EV_CURRENT},
                   .e_type = ET_EXEC,
                   .e_machine = EM_386,
                   .e_version = EV_CURRENT,
                   .e_entry = BASE + offsetof(struct image, code),
                   .e_phoff = sizeof(Elf32_Ehdr),
                   .e_phentsize = sizeof(Elf32_Phdr),
                   .e_phnum = 1},
        .segment = {PT_LOAD, 0, BASE, BASE, sizeof image, sizeof image, PF_R | PF_X, PAGE},
        // mov $1, %eax; mov $32, %ebx; int $0x80
        .code = {0xb8, 1, 0, 0, 0, 0xbb, 32, 0, 0, 0, 0xcd, 0x80},
    };
    int fd = create_file("small", "");
    CHECK(write(fd, &image, sizeof image) == sizeof image && fchmod(fd, 0755) == 0 && close(fd) == 0);
    pid_t child = fork_child();
    if (child == 0) {
        execl("./small", "small", NULL);
        _exit(errno == ENOEXEC ? NOT_SUPPORTED : 1);
    }
    int status = reap(child);
    midpoint();
    CHECK(status == 32 || status == NOT_SUPPORTED);
    show("status", status);
}
