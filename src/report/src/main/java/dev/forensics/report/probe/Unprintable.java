package dev.forensics.report.probe;

/** An expression that means nothing at one place. It is an error if it means nothing at any. */
final class Unprintable extends RuntimeException {
    private static final long serialVersionUID = 1;

    Unprintable(String why) {
        super(why);
    }
}
