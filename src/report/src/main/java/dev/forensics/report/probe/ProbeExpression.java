package dev.forensics.report.probe;

/** What {@code --print} takes. The syntax is the same for every language, and each gives it its own meaning. */
sealed interface ProbeExpression {
    /** Of a variable, or with a dollar sign of a register or an argument. */
    record Name(String name) implements ProbeExpression {}

    record Numeral(long value) implements ProbeExpression {}

    record Text(String value) implements ProbeExpression {}

    /** Written with a dot or an arrow. */
    record Member(ProbeExpression of, String name) implements ProbeExpression {}

    record Element(ProbeExpression of, ProbeExpression index) implements ProbeExpression {}

    record Length(ProbeExpression of) implements ProbeExpression {}

    record Cast(String type, int stars, ProbeExpression of) implements ProbeExpression {}

    record Unary(String operator, ProbeExpression of) implements ProbeExpression {}

    record Binary(String operator, ProbeExpression left, ProbeExpression right) implements ProbeExpression {}
}
