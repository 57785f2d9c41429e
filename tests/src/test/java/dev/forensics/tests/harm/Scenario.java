package dev.forensics.tests.harm;

import java.util.Locale;

/** What follows the attach. */
enum Scenario {
    ATTACHED,
    DETACHED,
    KILLED;

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
