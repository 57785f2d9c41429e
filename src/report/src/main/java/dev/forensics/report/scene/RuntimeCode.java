package dev.forensics.report.scene;

/** How a language's runtime shows in a stack. It only does what the program asks for, so a report never blames it. */
public interface RuntimeCode {
    /** By the file's name, without its folder. */
    boolean isLibrary(String name);

    /** Whether a source file is the runtime's, although it is compiled into the program. */
    default boolean isSource(String path) {
        return false;
    }

    /** Whether a function frees its own object, at a moment that its caller chose. */
    default boolean isDestructor(String function) {
        return false;
    }
}
