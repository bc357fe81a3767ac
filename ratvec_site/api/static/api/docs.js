const docs = document.getElementById("docs");

// Swagger UI would fill a form's fields with made-up values, such as "string", and send those.
function startBlank(schema) {
  for (const field of Object.values(schema.components.schemas.SubmissionRequest.properties)) {
    if (!("default" in field)) field.example = field.type === "array" ? [""] : "";
  }
  return schema;
}

// Its box of one line would join the lines of pasted FASTA.
const sequencesBox = {
  wrapComponents: {
    JsonSchema_string: (Original, { React }) => (props) =>
      props.description !== "sequences"
        ? React.createElement(Original, props)
        : React.createElement("textarea", {
            "aria-label": "sequences",
            defaultValue: props.value,
            disabled: props.disabled,
            spellCheck: false,
            onChange: (event) => props.onChange(event.target.value),
          }),
  },
};

function prepare(request) {
  request.headers["X-CSRFToken"] = docs.dataset.csrf;
  if (docs.dataset.signedIn) request.headers["X-Signed-In"] = "yes";
  if (request.body instanceof FormData) {
    const filled = [...request.body].filter(([, value]) => value !== "");
    request.body = new FormData();
    for (const [name, value] of filled) request.body.append(name, value);
  }
  return request;
}

fetch(docs.dataset.schema)
  .then((answer) => answer.json())
  .then((schema) =>
    SwaggerUIBundle({
      domNode: docs,
      spec: startBlank(schema),
      validatorUrl: null,
      plugins: [sequencesBox],
      requestInterceptor: prepare,
    }),
  );
