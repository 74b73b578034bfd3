// What each kind of value looks like as text, and printing it.

#include "text.hpp"

#include "../evaluator/evaluator.hpp"
#include "../numbers/integer.hpp"
#include "../numbers/mixed.hpp"
#include "../objects/classes.hpp"
#include "../objects/growing.hpp"

namespace triode::python {
namespace {

using Piece = Text::Piece;

/// The field of a growing list whose items differ in type. A loop prints it, not the runtime.
constexpr char item_by_item = '*';

std::string string_repr(const std::string& text) {
  const char mark = text.find('\'') != text.npos && text.find('"') == text.npos ? '"' : '\'';
  const std::string_view hex = "0123456789abcdef";
  std::string result(1, mark);
  for (const char c : text) {
    if (const std::size_t k = std::string_view("\t\n\r\\").find(c); k != text.npos || c == mark) {
      result += {'\\', c == mark ? mark : std::string_view("tnr\\")[k]};
    } else if (static_cast<unsigned char>(c) < ' ' || c == 0x7f) {
      result += {'\\', 'x', hex[c / 16], hex[c % 16]};
    } else {
      result += c;
    }
  }
  return result + mark;
}

bool shows_a_float(const std::string& specification) {
  return !specification.empty() &&
         std::string_view("eEfFgG%").find(specification.back()) != std::string::npos;
}

class Writer {
 public:
  /// Arrays are copied unless the text is used at once.
  Writer(Evaluator& evaluator, bool at_once) : e_(evaluator), at_once_(at_once) {}

  Text::Pieces pieces;

  void literal(const std::string& text) {
    if (pieces.empty() || pieces.back().field != 0 || pieces.back().when != when_)
      return add({text});
    pieces.back().text += text;
  }

  void write(const Value& given, char conversion, const std::string& specification = "") {
    const Value value = e_.usable(given, "");
    if (const auto* maybe = value.as<MaybeNone>()) return either(*maybe, conversion, specification);
    if (const auto* number = value.as<Number>()) return scalar(*number, conversion, specification);
    if (value.as<Integer>()) return integer(value, conversion, specification);
    if (value.as<Mixed>()) return mixed(value, conversion, specification);
    if (const auto* choice = value.as<Choice>()) {
      for (std::size_t k = 0; k < choice->options.size(); ++k)
        only_if(choice->is(k), [&] { write(choice->options[k], conversion, specification); });
      return;
    }
    if (conversion == 0 && value.as<Array>() && value.as<Array>()->rank() == 0)
      return write(e_.call("numpy.ndarray.item", {value}), 0, specification);
    if (specification.empty()) return whole(value, conversion == 'r');
    if (conversion == 0 && !is_text(value)) e_.wrong_type(value, "takes no format specification");
    const std::size_t first = pieces.size();
    add({specification, 't'});
    whole(value, conversion == 'r');
    add({"", 'e'});
    for (const Piece& piece : std::span(pieces).subspan(first))
      if (piece.when != when_)
        e_.refuse("this text depends on data and cannot be formatted again; format its parts");
  }

  Value finish() {
    if (pieces.empty()) return std::string();
    if (pieces.size() == 1 && pieces[0].field == 0 && pieces[0].when == when_)
      return pieces[0].text;
    return make_object<Text>(std::move(pieces));
  }

 private:
  void add(Piece piece) {
    if (piece.field != 0 && piece.text.find_first_of({'{', '}', '\0'}) != std::string::npos)
      e_.refuse("a brace cannot be compiled in a format specification; fill with something else");
    piece.when = when_ & piece.when;
    pieces.push_back(std::move(piece));
  }

  void only_if(const Expr& condition, const std::function<void()>& body) {
    const Expr outer = std::exchange(when_, when_ & e_.hold(condition));
    body();
    when_ = outer;
  }

  void either(const MaybeNone& maybe, char conversion, const std::string& specification) {
    if (conversion == 0 && !specification.empty())
      return write(e_.present(make_object<MaybeNone>(maybe)), conversion, specification);
    if (!maybe.value.as<Number>() && !is_text(maybe.value))
      e_.refuse("this may be None, depending on data; show it under 'if ... is not None'");
    only_if(Expr::condition(maybe.present), [&] { write(maybe.value, conversion, specification); });
    only_if(Expr::condition(!maybe.present), [&] { write({}, conversion, specification); });
  }

  void scalar(const Number& number, char conversion, const std::string& specification) {
    const char field = conversion == 0 ? 'f' : conversion == 'r' && !number.python ? 'r' : 's';
    const std::optional<Scalar> known = number.expr.constant();
    if (known && known->dtype == DType::i64 && field != 'r' && specification.empty())
      return literal(std::to_string(known->integer));
    add({specification, field, Number{e_.hold(number.expr), number.python}});
  }

  void integer(const Value& value, char conversion, const std::string& specification) {
    if (conversion == 0 && shows_a_float(specification))
      return write(e_.call("builtins.float", {value}), 0, specification);
    const Integer n = as_integer(e_, value);
    if (const std::optional<std::string> digits = decimal_of(n); digits && specification.empty())
      return literal(*digits);
    scalar({n.form == Integer::Form::word ? n.source : machine_int(e_, n), true}, conversion,
           specification);
  }

  void mixed(const Value& value, char conversion, const std::string& specification) {
    const Mixed::Cases cases = cases_of(value);
    if (!is_number(value) && !at_once_)
      return write(likeliest(e_, value), conversion, specification);
    if (is_number(value)) {
      const Number common = common_view(value);
      const auto alike = [&](const Mixed::Case& c) {
        return c.value.as<Number>() && type_of(c.value).dtype == common.dtype();
      };
      if (conversion != 'r' && std::ranges::all_of(cases, alike))
        return scalar(common, conversion, specification);
      if (conversion == 0 && shows_a_float(specification) && !is_complex(common.dtype()))
        return write(e_.call("builtins.float", {value}), 0, specification);
    }
    for (const Mixed::Case& c : cases)
      only_if(c.when, [&] { write(c.value, conversion, specification); });
  }

  void series(const std::string& open, const std::vector<Value>& items,
              const std::vector<std::string>& labels, const std::string& close) {
    literal(open);
    for (std::size_t k = 0; k < items.size(); ++k) {
      literal((k > 0 ? ", " : "") + (labels.empty() ? "" : labels[k]));
      write(items[k], 'r');
    }
    literal(close);
  }

  void record(const Value& value, const Class& type, bool repr) {
    for (const char* method : {repr ? "__repr__" : "__str__", "__repr__"})
      if (e_.classes().has_method(value, method))
        return write(e_.call(e_.attribute(value, method), CallArguments{}), 's');
    if (type.kind == Class::Kind::plain) unshowable(value);
    std::vector<Value> items;
    std::vector<std::string> labels;
    for (const Class::Field& field : type.fields) {
      items.push_back(e_.attribute(value, field.name));
      labels.push_back(field.name + "=");
    }
    series(type.name + "(", items, labels, ")");
  }

  void whole(const Value& value, bool repr) {
    if (const auto* text = value.as<std::string>())
      return literal(repr ? string_repr(*text) : *text);
    if (const auto* text = value.as<Text>()) {
      if (repr) return whole(spelt_out(e_, value), true);
      for (const Piece& piece : text->pieces) add(piece);
    } else if (value.as<Array>()) {
      add({"", repr ? 'A' : 'a', at_once_ ? value : e_.call("numpy.copy", {value})});
    } else if (const std::shared_ptr<const Class> type = e_.classes().class_of(value)) {
      record(value, *type, repr);
    } else if (as_varying(value)) {
      GrowingList* list = &as_varying(value)->flat();
      const ItemForm& item = list->item_form();
      if (item.kind != ItemForm::Kind::number && item.kind != ItemForm::Kind::unknown)
        list->give_up("can be shown only if it holds numbers; show np.array() of it");
      if (item.types.size() > 1 && !at_once_)
        list->give_up("can be put in a string only if its items have one type; print it by itself");
      if (item.types.size() > 1) return add({"", item_by_item, value});
      add({"", item.python ? 'l' : 'L', list->stacked()});
    } else if (const auto* items = value.items()) {
      const bool list = is_list(value);
      series(list ? "[" : "(", *items, {}, list ? "]" : items->size() == 1 ? ",)" : ")");
    } else if (const auto* dict = value.as<Dict>()) {
      std::vector<std::string> labels;
      for (const std::string& key : dict->keys) labels.push_back(string_repr(key) + ": ");
      series("{", *dict->values.items(), labels, "}");
    } else if (const auto* dtype = value.as<DType>(); dtype && !repr) {
      literal(numpy_name(*dtype));
    } else {
      value.is_none() ? literal("None") : unshowable(value);
    }
  }

  [[noreturn]] void unshowable(const Value& value) {
    e_.refuse("{} cannot be turned into text in compiled code; show its numbers instead", value);
  }

  Evaluator& e_;
  bool at_once_;
  Expr when_ = Expr::condition(1);
};

Call print_call(Evaluator& e, std::span<const Piece> pieces) {
  Call call{.kind = "print", .inputs = {}, .outputs = {}, .ordered = true};
  std::string& pattern = call.attributes["pattern"];
  for (const Piece& piece : pieces) {
    if (piece.field != 0) {
      pattern +=
          "{" + std::string{piece.field} + (piece.text.empty() ? "" : ":") + piece.text + "}";
    } else {
      for (const char c : piece.text)
        pattern += c == '{' || c == '\0' ? "{b:" + std::to_string(c) + "}" : std::string{c};
    }
    if (const auto* array = piece.operand.as<Array>())
      call.inputs.push_back(e.store(*array).window());
    if (const auto* number = piece.operand.as<Number>()) {
      const Memlet copy{e.temporary(number->dtype())};
      e.emit(Tasklet{copy, number->expr});
      call.inputs.push_back({{}, copy});
    }
  }
  return call;
}

void emit_pieces(Evaluator& e, const Text::Pieces& pieces);

void emit_items(Evaluator& e, VaryingList& list) {
  emit_pieces(e, {{"["}});
  e.nest(Nest::Kind::loop, {list.length()}, {}, [&](const Index& k) {
    Writer writer(e, true);
    writer.pieces.push_back({.text = ", ", .when = Expr::condition(k[0] > 0)});
    writer.write(list.get(k[0]), 'r');
    emit_pieces(e, writer.pieces);
  });
  emit_pieces(e, {{"]"}});
}

void emit_pieces(Evaluator& e, const Text::Pieces& pieces) {
  for (auto first = pieces.begin(); first != pieces.end();) {
    const Expr when = first->when;
    const bool is_loop = first->field == item_by_item;
    const auto last = std::find_if(first + 1, pieces.end(), [&](const Piece& next) {
      return is_loop || next.when != when || next.field == item_by_item;
    });
    const auto emit = [&] {
      is_loop ? emit_items(e, *as_varying(first->operand)) : e.emit(print_call(e, {first, last}));
    };
    when == Expr::condition(1) ? emit() : e.branch(when, emit);
    first = last;
  }
}

}  // namespace

bool is_text(const Value& value) {
  return value.as<std::string>() || value.as<Choice>() || value.as<Text>();
}

Value formatted(Evaluator& evaluator, const Value& value, char conversion,
                const std::string& specification) {
  if (is_text(value) && conversion != 'r' && specification.empty()) return value;
  Writer writer(evaluator, false);
  writer.write(value, conversion, specification);
  return writer.finish();
}

Value concatenated(Evaluator& evaluator, const std::vector<Value>& texts) {
  Writer writer(evaluator, false);
  for (const Value& text : texts) writer.write(text, 's');
  return writer.finish();
}

Value spelt_out(Evaluator& evaluator, const Value& value) {
  if (!value.as<Text>()) return value;
  std::string text;
  for (const Piece& piece : value.as<Text>()->pieces) {
    const auto* number = piece.operand.as<Number>();
    const bool integer = number && number->dtype() == DType::i64 && number->expr.symbolic() &&
                         piece.field != 'r' && piece.text.empty();
    const auto known = integer ? evaluator.pin(*number->expr.symbolic()) : std::nullopt;
    if (piece.when != Expr::condition(1) || (piece.field != 0 && !known))
      evaluator.refuse_unless_unrolled(
          "a string that holds run-time values can only be printed or raised; use the numbers");
    text += known ? std::to_string(*known) : piece.text;
  }
  return text;
}

void print(Evaluator& evaluator, const std::vector<Value>& items, const Value& separator,
           const Value& end, bool flush) {
  evaluator.settle();
  Writer writer(evaluator, true);
  for (const Value& item : items) {
    if (&item != items.data()) writer.write(separator, 's');
    writer.write(item, 's');
  }
  writer.write(end, 's');
  if (flush) writer.pieces.push_back({"", '!'});
  emit_pieces(evaluator, writer.pieces);
}

}  // namespace triode::python
