// Calls to HerdID's own API, as the signed-in user.

/** Read each time, because signing in again changes it. */
export const csrfToken = () => document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1] ?? "";

export class ApiError extends Error {
  constructor(status, reply) {
    const fields = Object.values(reply ?? {}).flat().filter((each) => typeof each === "string");
    super(fields.join(" ") || (status ? "HerdID did not take it." : "HerdID can't be reached. Try again."));
    this.status = status;
  }
}

/** GET without a body. Otherwise POST, as JSON unless the body is a form's data. */
export async function call(path, body, headers = {}) {
  const isJson = body && !(body instanceof FormData);
  const response = await fetch(`/api/v1/${path}`, {
    method: body ? "POST" : "GET",
    headers: { ...headers, "X-CSRFToken": csrfToken(), ...(isJson && { "Content-Type": "application/json" }) },
    body: isJson ? JSON.stringify(body) : body,
  }).catch(() => Promise.reject(new ApiError(0)));
  const reply = await response.json().catch(() => null);
  if (!response.ok || reply === null) throw new ApiError(response.ok ? 0 : response.status, reply);
  return reply;
}
