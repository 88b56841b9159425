# Built from the top of the checkout: docker build -f infra/Dockerfile .
FROM python:3.11-slim AS build
RUN pip install --no-cache-dir uv
WORKDIR /source
COPY pyproject.toml uv.lock README.md ./
COPY src src
ENV UV_PROJECT_ENVIRONMENT=/opt/lastro UV_PYTHON_DOWNLOADS=never
RUN uv sync --frozen --no-dev --no-editable --extra postgres

FROM python:3.11-slim
COPY --from=build /opt/lastro /opt/lastro
# A new volume takes the owner of the folder that it is mounted on.
RUN useradd --uid 10001 --user-group --create-home lastro \
    && install --directory --mode 700 --owner lastro --group lastro /workspace /workspace/inbox
ENV PATH=/opt/lastro/bin:$PATH LASTRO_WORKSPACE=/workspace
USER 10001:10001
WORKDIR /workspace
CMD ["lastro", "--help"]
