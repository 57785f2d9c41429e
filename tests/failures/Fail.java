class Fail {
    public static void main(String[] words) {
        try {
            if (words[0].equals("1")) {
                Integer.parseInt(words[1]);
            }
            System.out.println(words[words[1].length() + 2]);
        } catch (RuntimeException e) {
            throw new IllegalStateException("request failed", e);
        }
    }
}
