package dev.forensics.report.request;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Redis's protocol, as client libraries speak it: an array of strings. */
final class RespRequests implements WireProtocol {
    private static final int MOST_WORDS = 32;
    private static final Pattern ARRAY = Pattern.compile("\\*([1-9]\\d{0,6})\r\n(?=\\$\\d)");
    private static final Pattern STRING = Pattern.compile("\\$(\\d{1,9})\r\n");
    private static final Pattern PLAIN_WORD = Pattern.compile("[!#-\\[\\]-~]++\uffff*+");

    /** The start of a command, after which credentials follow. */
    private static final Pattern BEFORE_SECRETS = Pattern.compile(
            "(?i)AUTH|(HELLO|MIGRATE) .* AUTH2?|ACL SETUSER \\S+|(CONFIG|SENTINEL)( .*)? SET( .*)? \\S*(pass|auth)");

    @Override
    public String name() {
        return "resp";
    }

    @Override
    public Optional<RequestText> requestAt(String input, int start) {
        Matcher token = ARRAY.matcher(input).region(start, input.length());
        if (!token.lookingAt()) {
            return Optional.empty();
        }
        int count = Integer.parseInt(token.group(1));
        long at = token.end();
        List<String> words = new ArrayList<>();
        int taken = 0;
        boolean isSecret = false;
        for (token.usePattern(STRING);
                taken < count
                        && at < input.length()
                        && token.region((int) at, input.length()).lookingAt();
                taken++) {
            int length = Integer.parseInt(token.group(1));
            if (taken < MOST_WORDS && isSecret) {
                words.add(RequestText.HIDDEN);
            } else if (taken < MOST_WORDS) {
                String word = RequestText.part(input, token.end(), length);
                words.add(PLAIN_WORD.matcher(word).matches() ? RequestText.escaped(word) : RequestText.quoted(word));
                isSecret = BEFORE_SECRETS.matcher(String.join(" ", words)).matches();
            }
            at = (long) token.end() + length + "\r\n".length();
        }
        return words.isEmpty()
                ? Optional.empty()
                : Optional.of(new RequestText(
                        taken < count ? RequestText.UNFINISHED : RequestText.endOf(input, at),
                        String.join(" ", words) + (words.size() < count ? " " + RequestText.CUT : "")));
    }
}
