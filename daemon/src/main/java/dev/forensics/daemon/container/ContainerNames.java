package dev.forensics.daemon.container;

import dev.forensics.trace.manifest.ContainerIdentity;
import java.nio.charset.StandardCharsets;
import java.util.UUID;
import java.util.regex.Pattern;

/**
 * A container's service is named {@code KIND@INSTANCE}. No other service may have an at sign, so nobody can take such a
 * name first. It is safe as a file's name, whatever the container is called.
 */
public final class ContainerNames {
    private static final int LONGEST_KIND = 64;
    private static final int LONGEST_INSTANCE = 110;
    private static final int LONGEST_TOGETHER = LONGEST_KIND + LONGEST_INSTANCE;
    private static final Pattern NAME = Pattern.compile("\\w[\\w.-]{0,63}(~[\\w.-]{1,64})?@[\\w.-]{1,128}");

    private ContainerNames() {}

    public static boolean isOne(String service) {
        return NAME.matcher(service).matches();
    }

    /** For a container that the configuration's {@code entry} selects. */
    public static String selected(String entry, ContainerIdentity container) {
        return of(plain(entry, LONGEST_KIND), container.path().replace('/', '.'));
    }

    /** No entry's name has a tilde, so the kind is neither the operator's nor another namespace's. */
    public static String optedIn(ContainerIdentity container) {
        String repository = ImageName.parse(container.image()).repository();
        return container.isInPod()
                ? of(kindIn(container.namespace(), container.name()), container.pod())
                : of(kindIn("", repository.substring(repository.lastIndexOf('/') + 1)), container.name());
    }

    private static String kindIn(String namespace, String name) {
        return plain(namespace, LONGEST_KIND) + "~" + plain(name, LONGEST_KIND);
    }

    /** For the later of two running containers that would have the same name. */
    public static String apart(String service, ContainerIdentity container) {
        return service + "-" + hash(container.toString());
    }

    private static String of(String kind, String instance) {
        String plainInstance = plain(instance, Math.min(LONGEST_INSTANCE, LONGEST_TOGETHER - kind.length()));
        return kind + "@" + (plainInstance.equals(instance) ? instance : plainInstance + "-" + hash(instance));
    }

    private static String plain(String text, int longest) {
        return text.isEmpty()
                ? "_"
                : text.substring(0, Math.min(text.length(), longest)).replaceAll("[^\\w.-]|^[.-]", "_");
    }

    private static String hash(String text) {
        return UUID.nameUUIDFromBytes(text.getBytes(StandardCharsets.UTF_8))
                .toString()
                .substring(0, 8);
    }
}
