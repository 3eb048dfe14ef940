//! What a node of each grammar means to the map.

use tree_sitter::Node;

use super::Kind;
use super::grammar::Grammar;

pub enum Role<'tree> {
    Defines {
        kind: Kind,
        name: Node<'tree>,
        /// Where the signature ends, and where further definitions are.
        body: Option<Node<'tree>>,
    },
    /// Words such as `export` or `const`, which belong to the first definition inside.
    Leads,
    Holds,
    /// A function with no name.
    Encloses,
}

pub fn of<'tree>(node: Node<'tree>, grammar: Grammar, source: &[u8]) -> Option<Role<'tree>> {
    match grammar {
        _ if node.is_error() => Some(Role::Holds),
        Grammar::C => c(node),
        Grammar::Go => go(node),
        Grammar::Java => java(node),
        Grammar::Python => python(node),
        Grammar::Rust => rust(node),
        Grammar::JavaScript | Grammar::TypeScript | Grammar::Tsx => script(node, source),
    }
}

/// A definition whose name is in the usual field, and whose body is in `body`.
fn named<'tree>(node: Node<'tree>, kind: Kind, body: &str) -> Option<Role<'tree>> {
    Some(Role::Defines { kind, name: node.child_by_field_name("name")?, body: node.child_by_field_name(body) })
}

fn rust(node: Node) -> Option<Role> {
    match node.kind() {
        "function_item" => named(node, Kind::Function, "body"),
        "function_signature_item" => named(node, Kind::Declaration, "body"),
        // An associated type only fills in a trait.
        "type_item" if node.parent().and_then(|list| list.parent()).is_some_and(|it| it.kind() == "impl_item") => {
            named(node, Kind::Declaration, "body")
        }
        "struct_item" | "enum_item" | "union_item" | "trait_item" | "type_item" => named(node, Kind::Type, "body"),
        "const_item" | "static_item" => named(node, Kind::Value, "value"),
        "mod_item" => named(node, Kind::Module, "body"),
        "macro_definition" => {
            let name = node.child_by_field_name("name")?;
            Some(Role::Defines { kind: Kind::Value, name, body: name.next_sibling() })
        }
        "impl_item" => {
            let wrappers = std::iter::successors(Some(node), |outer| {
                outer.child_by_field_name("type").or_else(|| outer.child_by_field_name("name"))
            });
            let name = wrappers.last()?;
            Some(Role::Defines { kind: Kind::Extension, name, body: node.child_by_field_name("body") })
        }
        "foreign_mod_item" | "declaration_list" => Some(Role::Holds),
        _ => None,
    }
}

fn python(node: Node) -> Option<Role> {
    match node.kind() {
        "function_definition" => named(node, Kind::Function, "body"),
        "class_definition" => named(node, Kind::Type, "body"),
        "assignment" => {
            let name = node.child_by_field_name("left").filter(|left| left.kind() == "identifier")?;
            Some(Role::Defines { kind: Kind::Value, name, body: node.child_by_field_name("right") })
        }
        "type_alias_statement" => {
            let name = std::iter::successors(node.child_by_field_name("left"), |outer| outer.named_child(0)).last()?;
            Some(Role::Defines { kind: Kind::Type, name, body: None })
        }
        "decorated_definition"
        | "expression_statement"
        | "block"
        | "if_statement"
        | "elif_clause"
        | "else_clause"
        | "try_statement"
        | "except_clause"
        | "with_statement" => Some(Role::Holds),
        _ => None,
    }
}

fn go(node: Node) -> Option<Role> {
    match node.kind() {
        "function_declaration" | "method_declaration" => named(node, Kind::Function, "body"),
        "method_elem" => named(node, Kind::Declaration, "body"),
        "type_spec" | "type_alias" => {
            let shape = node.child_by_field_name("type")?;
            let body = match shape.kind() {
                "struct_type" => shape.named_child(0),
                "interface_type" => Some(shape),
                _ => None,
            };
            Some(Role::Defines { kind: Kind::Type, name: node.child_by_field_name("name")?, body })
        }
        "const_spec" | "var_spec" => named(node, Kind::Value, "value"),
        "type_declaration" | "const_declaration" | "var_declaration" => Some(Role::Leads),
        "var_spec_list" => Some(Role::Holds),
        _ => None,
    }
}

fn java(node: Node) -> Option<Role> {
    match node.kind() {
        "method_declaration" if node.child_by_field_name("body").is_none() => named(node, Kind::Declaration, "body"),
        "method_declaration" | "constructor_declaration" => named(node, Kind::Function, "body"),
        "class_declaration"
        | "interface_declaration"
        | "enum_declaration"
        | "record_declaration"
        | "annotation_type_declaration" => named(node, Kind::Type, "body"),
        "enum_body_declarations" => Some(Role::Holds),
        _ => None,
    }
}

fn c(node: Node) -> Option<Role> {
    // A name is wrapped in one declarator for each pointer, bracket and list of parameters.
    let declarators = || {
        std::iter::successors(node.child_by_field_name("declarator"), |outer| match outer.kind() {
            "parenthesized_declarator" | "attributed_declarator" => outer.named_child(0),
            _ => outer.child_by_field_name("declarator"),
        })
    };
    let defines = |kind, body| {
        let is_name = |name: &Node| matches!(name.kind(), "identifier" | "type_identifier" | "primitive_type");
        Some(Role::Defines { kind, name: declarators().last().filter(is_name)?, body })
    };
    let fields = || node.child_by_field_name("type")?.child_by_field_name("body");
    match node.kind() {
        "function_definition" => defines(Kind::Function, node.child_by_field_name("body")),
        "type_definition" => defines(Kind::Type, fields()),
        "declaration" if declarators().any(|declarator| declarator.kind() == "function_declarator") => {
            defines(Kind::Declaration, None)
        }
        "declaration" => defines(Kind::Value, fields().or(declarators().next()?.child_by_field_name("value"))),
        "struct_specifier" | "union_specifier" | "enum_specifier" => {
            node.child_by_field_name("body").and_then(|_| named(node, Kind::Type, "body"))
        }
        // With no value it is a guard or a switch.
        "preproc_def" => node.child_by_field_name("value").and_then(|_| named(node, Kind::Value, "value")),
        "preproc_function_def" => named(node, Kind::Value, "value"),
        "preproc_if"
        | "preproc_ifdef"
        | "preproc_else"
        | "preproc_elif"
        | "preproc_elifdef"
        | "linkage_specification"
        | "declaration_list" => Some(Role::Holds),
        _ => None,
    }
}

/// JavaScript and TypeScript.
fn script<'tree>(node: Node<'tree>, source: &[u8]) -> Option<Role<'tree>> {
    let field = |name: &str| node.child_by_field_name(name);
    // What a name is bound to decides what it defines.
    let bound = |name: Node<'tree>, value: Option<Node<'tree>>, may_be_value: bool| {
        let (kind, body) = match value.map(|value| (value.kind(), value.child_by_field_name("body"))) {
            Some(("arrow_function" | "function_expression" | "generator_function", body)) => (Kind::Function, body),
            Some(("class", body)) => (Kind::Type, body),
            _ if value.is_some_and(|value| source[value.start_byte()..].starts_with(b"require(")) => return None,
            _ => may_be_value.then_some((Kind::Value, value))?,
        };
        name.kind().ends_with("identifier").then_some(Role::Defines { kind, name, body })
    };
    match node.kind() {
        "function_declaration" | "generator_function_declaration" | "method_definition" => {
            named(node, Kind::Function, "body")
        }
        "function_signature" | "method_signature" | "abstract_method_signature" => {
            named(node, Kind::Declaration, "body")
        }
        "class_declaration" | "abstract_class_declaration" | "interface_declaration" | "enum_declaration" => {
            named(node, Kind::Type, "body")
        }
        "type_alias_declaration" => named(node, Kind::Type, "value"),
        "internal_module" | "module" => named(node, Kind::Module, "body"),
        "variable_declarator" => bound(field("name")?, field("value"), true),
        "field_definition" => bound(field("property")?, field("value"), false),
        "public_field_definition" => bound(field("name")?, field("value"), false),
        "pair" => bound(field("key")?, field("value"), false),
        "assignment_expression" => {
            let (left, right) = (field("left")?, field("right")?);
            let name = left.child_by_field_name("property").unwrap_or(left);
            let is_whole_module = &source[name.byte_range()] == b"exports";
            bound(name, Some(right), false).filter(|_| !is_whole_module).or(Some(Role::Holds))
        }
        "function_expression" | "arrow_function" => named(node, Kind::Function, "body").or(Some(Role::Encloses)),
        "class" => named(node, Kind::Type, "body").or(Some(Role::Holds)),
        "export_statement" | "lexical_declaration" | "variable_declaration" | "ambient_declaration" => {
            Some(Role::Leads)
        }
        "expression_statement"
        | "statement_block"
        | "call_expression"
        | "arguments"
        | "parenthesized_expression"
        | "unary_expression"
        | "return_statement"
        | "object"
        | "class_body" => Some(Role::Holds),
        _ => None,
    }
}
