// Shows the OpenAPI description.

import { byId, element } from "./dom.js";

const api = await (await fetch("openapi.json")).json();

const resolved = (schema) => api.components.schemas[schema.$ref?.split("/").pop()] ?? schema;
const variants = (schema) => (schema.anyOf ?? [schema]).map(resolved).filter(({ type }) => type !== "null");
const prose = (text = "") => text.split("`").map((part, at) => (at % 2 ? element("code", {}, part) : part));

function typeOf(schema) {
  const name = (each) => {
    if (each.enum) return each.enum.map((value) => JSON.stringify(value)).join(" or ");
    return each.items ? `list of ${typeOf(each.items)}s` : each.type;
  };
  return variants(schema).map(name).join(" or ");
}

// A row for each field, and for the fields inside it.
function rows(schema, prefix = "") {
  const [object] = variants(schema);
  if (object.items) return rows(object.items, prefix);
  const isOptional = ([name]) => !object.required?.includes(name);
  const fields = Object.entries(object.properties ?? {}).sort((a, b) => isOptional(a) - isOptional(b));
  return fields.flatMap(([name, field]) => {
    const type = typeOf(field) + (isOptional([name]) ? ", optional" : "");
    const term = [element("code", {}, prefix + name), " ", element("span", { className: "faint" }, type)];
    const row = [element("dt", {}, ...term), element("dd", {}, ...prose(field.description))];
    return [element("div", {}, ...row), ...rows(field, `${prefix}${name}.`)];
  });
}

function table(title, body) {
  const schema = Object.values(body?.content ?? {})[0]?.schema ?? {};
  const fields = rows(schema);
  if (!fields.length) return [];
  const about = element("p", {}, ...prose(resolved(schema).description));
  return [element("h4", {}, schema.items ? `${title} a list of` : title), about, element("dl", {}, ...fields)];
}

const routes = Object.entries(api.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, route]) => ({ path, method, ...route })),
);
for (const tag of new Set(routes.map(({ tags }) => tags[0]))) {
  const articles = routes
    .filter(({ tags }) => tags[0] === tag)
    .map(({ path, method, description, requestBody, responses }) =>
      element(
        "article",
        { className: "card" },
        element("h3", {}, element("code", {}, element("b", {}, method.toUpperCase()), ` ${path}`)),
        element("p", {}, ...prose(description)),
        ...table("Takes", requestBody),
        ...table("Gives", responses[200]),
      ),
    );
  byId("routes").append(element("h2", {}, tag), ...articles);
}
