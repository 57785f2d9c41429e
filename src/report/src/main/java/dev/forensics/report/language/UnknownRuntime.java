package dev.forensics.report.language;

/** A runtime in a version or a build whose layouts are not known. A report warns of it, and shows native frames. */
public final class UnknownRuntime extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** Such as "CPython 3.9.2" and "3.11 to 3.13". */
    public UnknownRuntime(String found, String known) {
        super(found + " cannot be read, so its frames are shown as native ones; Forensics reads " + known);
    }
}
