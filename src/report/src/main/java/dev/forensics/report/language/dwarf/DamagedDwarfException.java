package dev.forensics.report.language.dwarf;

/** The debug data contradicts itself, or uses something that is not read here. */
final class DamagedDwarfException extends RuntimeException {
    private static final long serialVersionUID = 1;

    DamagedDwarfException(String message) {
        super(message, null, false, false);
    }
}
