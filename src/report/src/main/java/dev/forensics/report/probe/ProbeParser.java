package dev.forensics.report.probe;

import dev.forensics.linux.ForensicsException;
import dev.forensics.report.probe.ProbeExpression.Binary;
import dev.forensics.report.probe.ProbeExpression.Cast;
import dev.forensics.report.probe.ProbeExpression.Element;
import dev.forensics.report.probe.ProbeExpression.Length;
import dev.forensics.report.probe.ProbeExpression.Member;
import dev.forensics.report.probe.ProbeExpression.Name;
import dev.forensics.report.probe.ProbeExpression.Text;
import dev.forensics.report.probe.ProbeExpression.Unary;
import java.math.BigInteger;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads a {@link ProbeExpression}, with C's precedence. */
final class ProbeParser {
    private static final int LONGEST = 300;
    private static final String WORD = "[\\p{L}_][\\p{L}\\d_]*";
    private static final Pattern NAME = Pattern.compile("\\$?" + WORD + "(::" + WORD + ")*");
    private static final Pattern NUMBER = Pattern.compile("(0x\\p{XDigit}{1,16}|\\d{1,19})(?![\\w.])");
    private static final Pattern TEXT = Pattern.compile("'[^'\\\\]*'|\"[^\"\\\\]*\"");
    private static final Pattern UNARY = Pattern.compile("[-*&!~]");
    private static final Pattern MEMBER = Pattern.compile("\\.|->");
    /** A single word in brackets is a type only if no operator can follow it there. */
    private static final Pattern CAST = Pattern.compile("\\(\\s*(?:[\\w:. ]+\\*[* ]*\\)|\\p{Alpha}\\w*(?: +\\w+)+ *\\)"
            + "|(?:int|long|short|char|unsigned|u?int\\d+_t|size_t) *\\)|\\p{Alpha}[\\w:]* *\\)(?=\\s*[\\w$(]))");
    /** The loosest first. */
    private static final List<Pattern> LEVELS = Stream.of(
                    "\\|\\|", "&&", "\\|(?!\\|)", "\\^", "&(?!&)", "[=!]=", "[<>]=?", "<<|>>", "[-+]", "[*/%]")
            .map(Pattern::compile)
            .toList();

    private final String text;
    private int at;

    private ProbeParser(String text) {
        this.text = text;
    }

    static ProbeExpression parse(String text) {
        ProbeParser parser = new ProbeParser(text.stripTrailing());
        if (text.length() > LONGEST) {
            throw new ForensicsException("an expression may have at most " + LONGEST + " characters");
        }
        ProbeExpression expression = parser.binary(0);
        if (parser.at < parser.text.length()) {
            throw parser.unexpected();
        }
        return expression;
    }

    private Optional<String> take(Pattern token) {
        while (at < text.length() && Character.isWhitespace(text.charAt(at))) {
            at++;
        }
        Matcher matcher = token.matcher(text).region(at, text.length());
        if (!matcher.lookingAt()) {
            return Optional.empty();
        }
        at = matcher.end();
        return Optional.of(matcher.group());
    }

    private boolean take(String token) {
        return take(Pattern.compile(Pattern.quote(token))).isPresent();
    }

    private ForensicsException unexpected() {
        return new ForensicsException("cannot read the expression '" + text + "'"
                + (at < text.length() ? " from '" + text.substring(at) + "' on" : ", which ends too early")
                + "; it may have variables, members, elements, len() and arithmetic, and no other calls");
    }

    private ProbeExpression binary(int level) {
        if (level == LEVELS.size()) {
            return unary();
        }
        ProbeExpression left = binary(level + 1);
        for (Optional<String> operator; (operator = take(LEVELS.get(level))).isPresent(); ) {
            left = new Binary(operator.get(), left, binary(level + 1));
        }
        return left;
    }

    private ProbeExpression unary() {
        Optional<String> operator = take(UNARY);
        if (operator.isPresent()) {
            return new Unary(operator.get(), unary());
        }
        String cast = take(CAST).orElse(null);
        if (cast != null) {
            int stars = cast.length() - cast.replace("*", "").length();
            return new Cast(cast.replaceAll("[()*]", "").strip(), stars, unary());
        }
        ProbeExpression value = primary();
        while (true) {
            if (take(MEMBER).isPresent()) {
                value = new Member(value, take(NAME).orElseThrow(this::unexpected));
            } else if (take("[")) {
                value = new Element(value, closedBy("]"));
            } else {
                return value;
            }
        }
    }

    private ProbeExpression closedBy(String bracket) {
        ProbeExpression inside = binary(0);
        if (!take(bracket)) {
            throw unexpected();
        }
        return inside;
    }

    private ProbeExpression primary() {
        if (take("(")) {
            return closedBy(")");
        }
        return take(NUMBER)
                .<ProbeExpression>map(digits -> new ProbeExpression.Numeral(
                        (digits.startsWith("0x") ? new BigInteger(digits.substring(2), 16) : new BigInteger(digits))
                                .longValue()))
                .or(() -> take(TEXT).map(quoted -> new Text(quoted.substring(1, quoted.length() - 1))))
                .or(() -> take(NAME)
                        .map(name -> name.equals("len") && take("(") ? new Length(closedBy(")")) : new Name(name)))
                .orElseThrow(this::unexpected);
    }
}
