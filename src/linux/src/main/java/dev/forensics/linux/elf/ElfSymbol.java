package dev.forensics.linux.elf;

/** A function or a variable that a file defines. Its name is as the linker knows it. */
public record ElfSymbol(String name, long address, long size, boolean isFunction) {
    public boolean contains(long other) {
        return Long.compareUnsigned(other - address, size) < 0;
    }

    public ElfSymbol movedBy(long distance) {
        return new ElfSymbol(name, address + distance, size, isFunction);
    }
}
