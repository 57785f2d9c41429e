package dev.forensics.record.ring;

import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import dev.forensics.trace.manifest.Note;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/**
 * The gaps and ends of processes that a failed write has kept out of the ring. Without them, an incident would pass for a
 * whole recording of a process that still runs.
 */
final class DroppedNotes {
    private static final int MOST = 1000;

    private final Deque<Note> notes = new ArrayDeque<>();

    synchronized void add(Note note) {
        ProcessInfo process = note.process();
        if (process != null && process.end() != null) {
            notes.add(Note.of(process.ended(process.end().asInGap())));
        } else if (note.gap() != null) {
            notes.add(note);
        }
        if (notes.size() > MOST) {
            notes.remove();
        }
    }

    synchronized List<byte[]> encoded() {
        return notes.stream().map(Note::encode).toList();
    }

    /** For a segment that begins now. */
    synchronized List<Note> take() {
        List<Note> taken = notes.stream().map(Note::repeatedNow).toList();
        notes.clear();
        return taken;
    }
}
