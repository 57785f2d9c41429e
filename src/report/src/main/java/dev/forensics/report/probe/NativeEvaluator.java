package dev.forensics.report.probe;

import dev.forensics.report.probe.ProbeExpression.Binary;
import dev.forensics.report.probe.ProbeExpression.Cast;
import dev.forensics.report.probe.ProbeExpression.Element;
import dev.forensics.report.probe.ProbeExpression.Length;
import dev.forensics.report.probe.ProbeExpression.Member;
import dev.forensics.report.probe.ProbeExpression.Name;
import dev.forensics.report.probe.ProbeExpression.Text;
import dev.forensics.report.probe.ProbeExpression.Unary;
import dev.forensics.report.probe.ValueStorage.Computed;
import dev.forensics.report.probe.ValueStorage.InMemory;
import dev.forensics.report.unwind.DebugScope;
import dev.forensics.report.unwind.DebugType;
import dev.forensics.report.unwind.DebugType.Kind;
import dev.forensics.x86.code.Term;
import dev.forensics.x86.code.Term.Operator;
import java.util.Optional;
import java.util.function.UnaryOperator;

/**
 * Gives an expression C's meaning at one instruction, with arithmetic in 64 bits.
 *
 * @param goPackage that of the function, if it is one of Go's
 */
record NativeEvaluator(DebugScope scope, Optional<String> goPackage) {
    NativeValue evaluate(ProbeExpression expression) {
        return evaluateAny(expression).withoutReference();
    }

    private NativeValue evaluateAny(ProbeExpression expression) {
        if (expression instanceof Name name) {
            return named(name.name()).orElseThrow(() -> new Unprintable("there is no variable " + name.name()));
        } else if (expression instanceof ProbeExpression.Numeral number) {
            return NativeValue.of(DebugType.LONG, Term.of(number.value()));
        } else if (expression instanceof Text text && text.value().length() == 1) {
            return NativeValue.of(DebugType.LONG, Term.of(text.value().charAt(0)));
        } else if (expression instanceof Member member) {
            return member(member);
        } else if (expression instanceof Element element) {
            return element(evaluate(element.of()), number(element.index()));
        } else if (expression instanceof Length length) {
            return length(evaluate(length.of()));
        } else if (expression instanceof Cast cast) {
            return cast(cast);
        } else if (expression instanceof Unary unary) {
            return unary(unary);
        } else if (expression instanceof Binary binary) {
            return binary(binary.operator(), number(binary.left()), number(binary.right()));
        }
        throw new Unprintable("text cannot be used in this language");
    }

    private Optional<NativeValue> named(String name) {
        if (name.matches("\\$arg\\d")) {
            return Term.argument(Integer.parseInt(name.substring("$arg".length())) - 1, goPackage.isPresent())
                    .map(register -> NativeValue.of(DebugType.LONG, register));
        } else if (name.startsWith("$")) {
            return Term.register(name.substring(1))
                    .map(register -> NativeValue.of(
                            register instanceof Term.Vector ? DebugType.DOUBLE : DebugType.LONG, register));
        }
        // Go describes a variable that has moved to the heap by a pointer with this name.
        return goPackage
                .flatMap(any -> variable("&" + name))
                .map(NativeValue::pointee)
                .or(() -> variable(name))
                .or(() -> goPackage.flatMap(own -> variable(own + "." + name)));
    }

    private Optional<NativeValue> variable(String name) {
        return scope.variable(name)
                .map(found -> found.isMember() && !name.equals("this")
                        ? member(new Member(new Name("this"), name))
                        : new NativeValue(found.type(), VariableLocations.of(found, scope)));
    }

    private NativeValue member(Member member) {
        if (goPackage.isPresent() && member.of() instanceof Name owner) {
            Optional<NativeValue> ofPackage = variable(owner.name() + "." + member.name());
            if (ofPackage.isPresent()
                    && named(owner.name())
                            .filter(value -> value.type().kind() != Kind.OTHER)
                            .isEmpty()) {
                return ofPackage.get();
            }
        }
        NativeValue given = evaluate(member.of());
        NativeValue owner = given.type().kind() == Kind.POINTER ? given.pointee() : given;
        return owner.member(member.name())
                .orElseThrow(() -> new Unprintable(owner.type().name() + " has no member " + member.name()));
    }

    /** An array stands for the address of its first element. */
    private NativeValue number(ProbeExpression expression) {
        NativeValue value = evaluate(expression);
        if (value.type().kind() == Kind.ARRAY) {
            return startOf(value);
        } else if (!value.type().isWord()) {
            throw new Unprintable("there is no arithmetic on " + value.type().name());
        }
        return value;
    }

    private static NativeValue startOf(NativeValue array) {
        return addressOf(new NativeValue(array.type().target().get(), array.storage()));
    }

    private static NativeValue addressOf(NativeValue value) {
        return new NativeValue(
                value.type().pointer(),
                value.storage() instanceof InMemory memory
                        ? new Computed(memory.address())
                        : new ValueStorage.Missing("not in memory"));
    }

    private static NativeValue element(NativeValue of, NativeValue index) {
        // An array without a length is a struct's flexible end.
        NativeValue.Sequence sequence =
                of.type().kind() == Kind.ARRAY && of.type().size() > 0
                        ? new NativeValue.Sequence(startOf(of), length(of))
                        : of.sequence().orElse(null);
        if (sequence != null) {
            // An index that is out of range leads to the null address.
            NativeValue address = binary("+", sequence.data(), index);
            NativeValue isInside = binary(
                    "<", new NativeValue(DebugType.UNSIGNED_LONG, index.withBits(Computed::new)), sequence.length());
            return new NativeValue(
                    sequence.data().type().target().get(),
                    isInside.withBits(inside -> address.withBits(at -> new InMemory(inside.and(at)))));
        } else if (of.type().kind() == Kind.ARRAY) {
            return binary("+", startOf(of), index).pointee();
        } else if (of.type().kind() == Kind.POINTER) {
            return binary("+", of, index).pointee();
        }
        throw new Unprintable(of.type().name() + " has no elements");
    }

    private static NativeValue length(NativeValue of) {
        if (of.type().kind() == Kind.ARRAY) {
            return NativeValue.of(
                    DebugType.LONG,
                    Term.of(of.type().size()
                            / Math.max(1, of.type().target().get().size())));
        }
        return of.sequence()
                .map(NativeValue.Sequence::length)
                .or(() -> of.type().name().contains("hash<") ? of.pointee().member("count") : Optional.empty())
                .orElseThrow(() -> new Unprintable(of.type().name() + " has no length"));
    }

    private NativeValue cast(Cast cast) {
        DebugType type =
                scope.typeNamed(cast.type()).orElseThrow(() -> new Unprintable("there is no type " + cast.type()));
        for (int star = 0; star < cast.stars(); star++) {
            type = type.pointer();
        }
        NativeValue value = evaluate(cast.of());
        if (value.type().equals(DebugType.VOID)) {
            return new NativeValue(type, value.storage());
        } else if (!type.isWord()) {
            throw new Unprintable("nothing can be cast to " + type.name());
        }
        return new NativeValue(type, number(cast.of()).withBits(Computed::new));
    }

    private NativeValue unary(Unary unary) {
        if (unary.operator().equals("&")) {
            return addressOf(evaluate(unary.of()));
        }
        NativeValue value = number(unary.of());
        return switch (unary.operator()) {
            case "-" -> changed(DebugType.LONG, value, Term.of(0)::minus);
            case "!" -> changed(DebugType.BOOLEAN, value, bits -> bits.is(0));
            case "~" -> changed(value.type(), value, bits -> bits.apply(Operator.XOR, -1));
            default -> {
                if (value.type().kind() != Kind.POINTER) {
                    throw new Unprintable(value.type().name() + " is no pointer; cast it, as in *(int *) $arg1");
                }
                yield value.pointee();
            }
        };
    }

    private static NativeValue changed(DebugType type, NativeValue value, UnaryOperator<Term> change) {
        return new NativeValue(type, value.withBits(bits -> new Computed(change.apply(bits))));
    }

    private static NativeValue binary(String operator, NativeValue left, NativeValue right) {
        boolean isPointer = left.type().kind() == Kind.POINTER;
        if (isPointer && operator.equals("-") && right.type().kind() == Kind.POINTER) {
            return left.elementsAfter(right);
        } else if (!isPointer && operator.equals("+") && right.type().kind() == Kind.POINTER) {
            return binary(operator, right, left);
        }
        boolean moves = isPointer && (operator.equals("+") || operator.equals("-"));
        boolean isUnsigned = isUnsignedWord(left.type()) || isUnsignedWord(right.type());
        long step = moves ? Math.max(1, left.type().target().get().size()) : 1;
        DebugType arithmetic = isUnsigned ? DebugType.UNSIGNED_LONG : DebugType.LONG;
        return new NativeValue(
                moves ? left.type() : operator.matches("[<>]=?|[=!]=|&&|\\|\\|") ? DebugType.BOOLEAN : arithmetic,
                left.withBits(first -> right.withBits(second ->
                        new Computed(combine(operator, first, moves ? second.times(step) : second, isUnsigned)))));
    }

    private static boolean isUnsignedWord(DebugType type) {
        return type.size() == Long.BYTES && !type.isSigned();
    }

    private static Term combine(String operator, Term left, Term right, boolean isUnsigned) {
        Operator less = isUnsigned ? Operator.BELOW : Operator.LESS;
        return switch (operator) {
            case "+" -> left.plus(right);
            case "-" -> left.minus(right);
            case "*" -> left.apply(Operator.MULTIPLY, right);
            case "/" -> left.apply(isUnsigned ? Operator.DIVIDE_UNSIGNED : Operator.DIVIDE, right);
            case "%" -> left.apply(isUnsigned ? Operator.REMAINDER_UNSIGNED : Operator.REMAINDER, right);
            case "&" -> left.apply(Operator.AND, right);
            case "|" -> left.apply(Operator.OR, right);
            case "^" -> left.apply(Operator.XOR, right);
            case "<<" -> left.apply(Operator.SHIFT_LEFT, right);
            case ">>" -> left.apply(isUnsigned ? Operator.SHIFT_RIGHT : Operator.SHIFT_RIGHT_SIGNED, right);
            case "==" -> left.is(right);
            case "!=" -> left.isNot(right);
            case "<" -> left.apply(less, right);
            case ">" -> right.apply(less, left);
            case "<=" -> right.apply(less, left).is(0);
            case ">=" -> left.apply(less, right).is(0);
            case "&&" -> left.and(right.isNot(Term.of(0)));
            default -> left.or(right.isNot(Term.of(0)));
        };
    }
}
