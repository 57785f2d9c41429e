package dev.forensics.cli.output;

/** A share from 0 to 1, for people. Only all is 100%, and only none is 0%. */
public final class Percent {
    private Percent() {}

    public static String of(double share) {
        if (share > 0 && share < 0.01) {
            return "<1%";
        }
        return share > 0.99 && share < 1 ? ">99%" : Math.round(share * 100) + "%";
    }
}
