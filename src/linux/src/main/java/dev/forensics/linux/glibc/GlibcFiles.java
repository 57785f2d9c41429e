package dev.forensics.linux.glibc;

import java.util.regex.Pattern;

/** Recognises the C library's files by their names, without the folder. */
public final class GlibcFiles {
    private static final Pattern LIBRARY = Pattern.compile("lib(c|pthread)[.-].*");
    private static final Pattern MATH_LIBRARY = Pattern.compile("libm[.-].*");
    private static final Pattern ANY_LOADER = Pattern.compile("ld[.-].*");

    private GlibcFiles() {}

    /** Threads had a file of their own before glibc 2.34. */
    public static boolean isLibrary(String name) {
        return LIBRARY.matcher(name).matches();
    }

    public static boolean isMathLibrary(String name) {
        return MATH_LIBRARY.matcher(name).matches();
    }

    /** The dynamic linker, by the name that programs know. */
    public static boolean isLoader(String name) {
        return name.startsWith("ld-linux");
    }

    /** Also under a name with a version, and that of another C library. */
    public static boolean mayBeLoader(String name) {
        return ANY_LOADER.matcher(name).matches();
    }
}
