// What the entry function returns.
//
// A program returns arrays and numbers in tuples and lists. Anything else goes as such parts, with
// a ResultForm from which a host can put it together again.

#include "evaluator.hpp"
#include "text.hpp"

namespace triode::python {

using Form = ResultForm::Kind;

/// Every return that has this sort of item at this place must mean the same by it.
ResultForm& Evaluator::result_form(ResultForm form) {
  for (ResultForm& known : result_forms_) {
    if (known.place != form.place || known.sent != form.sent) continue;
    if (known.kind != form.kind || known.type != form.type || known.name != form.name ||
        (form.kind != Form::text && known.keys != form.keys))
      refuse("this returns another kind of object than an earlier 'return'; make them alike");
    return known;
  }
  return result_forms_.emplace_back(std::move(form));
}

void Evaluator::flatten_text(const Value& text, const std::vector<int>& place, Return& results) {
  std::vector<std::string>& known =
      result_form({place, ResultKind::python_scalar, Form::text}).keys;
  const auto position = [&](const std::string& option) {
    if (std::ranges::count(known, option) == 0) known.push_back(option);
    return Expr(Sym(std::ranges::find(known, option) - known.begin()));
  };
  const auto* choice = text.as<Choice>();
  Expr which = position(choice ? choice->options.front() : *text.as<std::string>());
  for (std::size_t k = 1; choice && k < choice->options.size(); ++k)
    which = select(choice->is(k), position(choice->options[k]), which);
  results.items.push_back({.kind = ResultKind::python_scalar, .scalar = which});
}

/// `item` describes the items of the growing list of which `value` holds some columns.
void Evaluator::flatten(const Value& given, const std::vector<int>& place, Return& results,
                        const ItemForm* item) {
  const Value value = spelt_out(*this, usable(given, ""));
  if (auto* list = as_growing(value)) {
    const bool empty = list->item_form().kind == ItemForm::Kind::unknown;
    return flatten(list->columns(), place, results, empty ? nullptr : &list->item_form());
  }
  if (is_text(value)) return flatten_text(value, place, results);
  if (const auto* number = value.as<Number>()) {
    const ResultKind kind = number->python ? ResultKind::python_scalar : ResultKind::numpy_scalar;
    result_form({place, kind});
    results.items.push_back({.kind = kind, .scalar = number->expr});
  } else if (const auto* array = value.as<Array>()) {
    result_form({place, ResultKind::array,
                 !item          ? Form::plain
                 : item->python ? Form::numbers
                                : Form::rows});
    results.items.push_back({.kind = ResultKind::array, .array = store(*array).container(*this)});
  } else if (const auto* parts = parts_of(value);
             parts && (value.items() || !value.as<Sequence>())) {
    ResultForm form{place, is_list(value) ? ResultKind::list : ResultKind::tuple};
    if (item) form.kind = Form::columns;
    if (const Dict* dict = dict_of(value)) {
      form.kind = Form::dict;
      form.keys = dict->keys;
    }
    if (const std::shared_ptr<const Class> type = class_of(value)) {
      form.kind = value.items() ? Form::named_tuple : Form::object;
      form.type = type->handle;
      form.name = type->name;
      for (std::size_t k = 0; value.items() && k < parts->size(); ++k)
        form.keys.push_back(type->fields[k].name);
      if (request_.host && form.kind == Form::object && form.type < 0)
        refuse("{} cannot be returned; define its class outside the function", value);
    }
    results.items.push_back({result_form(form).sent, static_cast<int>(parts->size())});
    std::vector<int> inner = place;
    inner.push_back(0);
    for (int& k = inner.back(); k < std::ssize(*parts); ++k)
      flatten(parts->at(k), inner, results, item ? &item->parts.at(k) : nullptr);
  } else if (value.is_none()) {
    results.items.emplace_back();
  } else {
    refuse("{} cannot be returned; return its arrays and numbers", value);
  }
}

void Evaluator::finish_with(const Value& value) {
  if (frame_->on_return) {
    frame_->result = value;
    jump(*frame_->on_return);
  }
  if (frame_->liveness == nullptr) refuse("syntax error: this is not inside a function");
  if (const std::optional<Sym> open = doubt(value, true))
    fork(Expr::condition(*open), [&](bool) -> Bindings { finish_with(value); });
  const Setting name(hint, std::string("result"));
  Return results;
  flatten(dialect_.result(value), {}, results, nullptr);
  emit(results);
  throw Unreachable();
}

}  // namespace triode::python
