/**
 * The ways in which the configuration can select a service's processes. To add one, implement {@code ProcessSelector}
 * and give it a constant in {@code SelectorKey}.
 *
 * <p>The daemon may be root, so a selector must not let an ordinary user pass a process off as the service's.
 */
package dev.forensics.daemon.selector;
